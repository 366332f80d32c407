package io.reliablemessaging.internal.sending;

import io.reliablemessaging.internal.store.KeyChange;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.State;
import java.util.ArrayList;
import java.util.List;

/**
 * What a change does to sends that a session or a transaction still holds.
 *
 * @param changed how many it reached, without those that had been replaced already
 * @param replacesStored whether one of them replaces the stored messages, which so do not count
 * @param dropped those that it has removed
 */
public record Unstored(long changed, boolean replacesStored, List<Send> dropped) {

  /** Changes the list, and releases no send. */
  public static Unstored change(List<Send> held, KeyChange change, long now) {
    long messages = 0;
    long schedules = 0;
    boolean replaces = false;
    List<Send> kept = new ArrayList<>(held.size());
    List<Send> dropped = new ArrayList<>(0);
    for (Send send : held) {
      NewMessage message = send.message();
      if (!change.key().equals(message.labels().key())) {
        kept.add(send);
        continue;
      }
      if (message.labels().role() == Labels.Role.REPLACEMENT) {
        replaces = true;
        messages = 0;
      }
      if (!change.reaches(message.state())) {
        kept.add(send);
        continue;
      }
      schedules = message.state() == State.SCHEDULED ? 1 : schedules;
      messages += message.state() == State.SCHEDULED ? 0 : 1;
      if (change.kind() == KeyChange.Kind.RESCHEDULE) {
        kept.add(new Send(send.queue(), message.rescheduled(change, now), send.reservation()));
      } else {
        dropped.add(send);
      }
    }
    held.clear();
    held.addAll(kept);
    return new Unstored(messages + schedules, replaces, dropped);
  }

  /** How many messages the change has reached in all. */
  public long plus(long stored) {
    return changed + (replacesStored ? 0 : stored);
  }

  /** For each dropped part, its fan-out. */
  public List<Long> unsentParts() {
    return dropped.stream()
        .map(send -> send.message().labels().fanOut())
        .filter(id -> id != 0)
        .toList();
  }
}
