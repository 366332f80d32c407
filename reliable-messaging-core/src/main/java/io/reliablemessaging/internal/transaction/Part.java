package io.reliablemessaging.internal.transaction;

import io.reliablemessaging.internal.sending.Send;
import java.util.List;

/** Something that was done in a transaction, and follows its outcome or its savepoint's. */
interface Part {

  /** Not called for a part that is added once the commit has begun. */
  default void beforeCommit() {}

  /** Adds to, or changes, the sends that are stored once the transaction has committed. */
  default void amend(List<Send> held) {}

  /** Runs when it has committed, before the held sends are stored. */
  default void beforeHeld() {}

  default void committed() {}

  /** In place of {@link #committed}, when the held sends could not be stored. */
  default void committedWithoutHeld() {
    committed();
  }

  /** Also called when the outcome is unknown. */
  default void rolledBack() {}
}
