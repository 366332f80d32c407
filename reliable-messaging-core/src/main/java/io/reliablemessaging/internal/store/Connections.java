package io.reliablemessaging.internal.store;

import org.jspecify.annotations.Nullable;

/** The provider's own connections to one store. */
interface Connections extends AutoCloseable {

  /** How a piece of work uses its connection. */
  enum Mode {
    /** All statements commit together. */
    TRANSACTION,
    /** Statements need not commit together, which saves a round trip. */
    STATEMENT,
    /** Nothing is written. */
    READ,
    /** Nothing is written, and a short statement time-out does not apply. */
    PATIENT_READ,
    /** A transaction to which a short statement time-out does not apply. */
    PATIENT_TRANSACTION;

    boolean reads() {
      return this == READ || this == PATIENT_READ;
    }

    boolean isPatient() {
      return this == PATIENT_READ || this == PATIENT_TRANSACTION;
    }
  }

  <T extends @Nullable Object> T use(Mode mode, Work<T> work);

  /** The connection that is kept for the node's heartbeat, or null where no lease is needed. */
  @Nullable NodeConnection nodeConnection();

  @Override
  void close();
}
