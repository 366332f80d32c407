package io.reliablemessaging.system;

import static io.reliablemessaging.system.Trace.NEVER;

import io.reliablemessaging.system.Event.Key;
import io.reliablemessaging.system.Event.Kind;
import java.util.ArrayList;
import java.util.List;

/** Calls that have one outcome. A sender that got no answer may not know which. */
final class Batch {

  final Event send;
  final int began;
  private final boolean hasRow;
  int confirmed = NEVER;

  Batch(Event send, int began, boolean hasRow) {
    this.send = send;
    this.began = began;
    this.hasRow = hasRow;
  }

  boolean isStored() {
    return confirmed != NEVER || hasRow;
  }

  boolean isRolledBack() {
    return send.kind() == Kind.SENDING_DOOMED || (send.kind() == Kind.SENDING_JOINED && !hasRow);
  }

  /** A fan-out's message comes first, and its parts have the following ids. */
  List<Key> keys() {
    List<Key> keys = new ArrayList<>();
    for (long id = send.id(); id < send.id() + send.detail(); id++) {
      keys.add(
          new Key(send.lane() == Lane.FAN_OUT && id > send.id() ? Lane.PART : send.lane(), id));
      if (send.lane() == Lane.EFFECT) {
        keys.add(new Key(Lane.FOLLOW_UP, id));
      }
    }
    return keys;
  }
}
