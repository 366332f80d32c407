package io.reliablemessaging;

/** {@link QueueAdmin} was given a name that no queue or subscription has. */
public final class UnknownQueueException extends IllegalArgumentException {

  private static final long serialVersionUID = 1L;

  /** Creates the exception for the name that was asked for. */
  public UnknownQueueException(String queue) {
    super("There is no queue named '" + queue + "'. Names are case-sensitive.");
  }
}
