package io.reliablemessaging.internal.message;

/** Stored bytes are not a message in an encoding that this release reads. */
public final class UnreadableMessageException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public UnreadableMessageException(String problem) {
    super("The stored message is unreadable: " + problem);
  }
}
