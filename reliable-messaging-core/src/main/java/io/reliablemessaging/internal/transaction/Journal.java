package io.reliablemessaging.internal.transaction;

import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.KeyChange;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.springframework.jms.UncategorizedJmsException;

/** The parts of one transaction in their order, and what its savepoints and its end do to them. */
final class Journal {

  /** Stops the commit, unless a savepoint takes the failure back. */
  private static final Part VETO = new Part() {};

  private record Held(List<Send> sends) implements Part {
    @Override
    public void amend(List<Send> held) {
      held.addAll(sends);
    }

    @Override
    public void rolledBack() {
      sends.forEach(Send::release);
    }
  }

  private record Appended(Sender.Uncommitted send) implements Part {
    @Override
    public void committed() {
      send.committed();
    }

    @Override
    public void rolledBack() {
      send.release();
    }
  }

  private record Changed(Sender sender, KeyChange change, KeyChange.Result result) implements Part {
    @Override
    public void committed() {
      sender.changed(change, result);
    }
  }

  private final Sender sender;
  private final List<Part> parts = new ArrayList<>(2);
  private final Map<Object, Integer> savepoints = new IdentityHashMap<>(1);

  Journal(Sender sender) {
    this.sender = sender;
  }

  void add(Part part) {
    parts.add(part);
  }

  /** Sends to store once the transaction has committed. */
  void hold(List<Send> sends) {
    parts.add(new Held(sends));
  }

  /** A send that is in the transaction. */
  void appended(Sender.Uncommitted send) {
    parts.add(new Appended(send));
  }

  /** A change to make once the transaction has committed. Returns how many messages it reaches. */
  long defer(KeyChange change) {
    var deferred = new DeferredChange(sender, change);
    long count = deferred.count(parts);
    parts.add(deferred);
    return count;
  }

  /** A change that is in the transaction. */
  void changed(KeyChange change, KeyChange.Result result) {
    parts.add(new Changed(sender, change, result));
  }

  void veto() {
    parts.add(VETO);
  }

  boolean isVetoed() {
    return parts.contains(VETO);
  }

  boolean isEmpty() {
    return parts.isEmpty();
  }

  /** The sends so far. Those that are appended are only kept for an observer of the sender. */
  List<Send> sends() {
    List<Send> sends = new ArrayList<>();
    for (Part part : parts) {
      if (part instanceof Held held) {
        sends.addAll(held.sends);
      } else if (part instanceof Appended appended) {
        Optional.ofNullable(appended.send.observed()).ifPresent(sends::add);
      }
    }
    return sends;
  }

  void savepoint(Object savepoint) {
    savepoints.put(savepoint, parts.size());
  }

  void rolledBackTo(Object savepoint) {
    // An unknown savepoint is older than every part.
    int kept = Math.min(savepoints.getOrDefault(savepoint, 0), parts.size());
    List<Part> undone = parts.subList(kept, parts.size());
    lastFirst(undone, Part::rolledBack);
    undone.clear();
  }

  void beforeCommit() {
    // A receipt may add a part.
    for (int i = 0, count = parts.size(); i < count; i++) {
      parts.get(i).beforeCommit();
    }
  }

  /** Makes the deferred changes, stores the held sends, and tells each part. */
  void committed() {
    List<Send> held = new ArrayList<>();
    parts.forEach(part -> part.amend(held));
    try {
      changeBefore(held);
      sender.store(held, List.of());
    } catch (RuntimeException | Error e) {
      lastFirst(parts, Part::committedWithoutHeld);
      throw new UncategorizedJmsException(
          "The transaction committed, but the messages that it held could not be sent",
          Sender.failure(e));
    }
    parts.forEach(Part::committed);
  }

  private void changeBefore(List<Send> held) {
    try {
      parts.forEach(Part::beforeHeld);
    } catch (RuntimeException | Error e) {
      held.forEach(Send::release);
      throw e;
    }
  }

  void rolledBack() {
    lastFirst(parts, Part::rolledBack);
  }

  /** In this order, messages that return to the head of a queue keep their own. */
  private static void lastFirst(List<Part> parts, Consumer<Part> action) {
    for (int i = parts.size() - 1; i >= 0; i--) {
      action.accept(parts.get(i));
    }
  }
}
