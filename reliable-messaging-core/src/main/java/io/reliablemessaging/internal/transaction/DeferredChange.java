package io.reliablemessaging.internal.transaction;

import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.sending.Unstored;
import io.reliablemessaging.internal.store.KeyChange;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A change in a store that the transaction does not reach. The stored messages are kept from claims
 * at once, and changed after the commit, as are the transaction's earlier sends.
 */
final class DeferredChange implements Part {

  private final Sender sender;
  private final KeyChange change;
  private final KeyChange.Hold hold;
  private final long now;
  private Unstored unstored = new Unstored(0, false, List.of());

  DeferredChange(Sender sender, KeyChange change) {
    this.sender = sender;
    this.change = change;
    this.now = sender.storeOf(change.queue()).now();
    this.hold = sender.storeOf(change.queue()).hold(change);
  }

  /** How many messages it reaches, after these earlier parts of its transaction. */
  long count(List<Part> earlier) {
    List<Send> held = new ArrayList<>();
    Set<Long> stored = new HashSet<>(hold.changed());
    for (Part part : earlier) {
      if (!(part instanceof DeferredChange other)) {
        part.amend(held);
      } else if (other.change.key().equals(change.key())) {
        other.amend(held);
        if (other.change.kind() == KeyChange.Kind.CANCEL) {
          stored.removeAll(other.hold.changed());
        }
      }
    }
    return Unstored.change(held, change, now).plus(stored.size());
  }

  @Override
  public void amend(List<Send> held) {
    unstored = Unstored.change(held, change, now);
  }

  @Override
  public void beforeHeld() {
    sender.changed(change, hold.commit(unstored.unsentParts()));
  }

  @Override
  public void committed() {
    hold.release();
    unstored.dropped().forEach(Send::release);
  }

  @Override
  public void rolledBack() {
    hold.release();
  }
}
