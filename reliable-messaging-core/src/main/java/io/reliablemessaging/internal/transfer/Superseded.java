package io.reliablemessaging.internal.transfer;

/** Rolls back a commit, because another one has moved the stream since it was read. */
final class Superseded extends RuntimeException {

  private static final long serialVersionUID = 1L;

  Superseded() {
    super("Another commit has moved the stream", null, false, false);
  }
}
