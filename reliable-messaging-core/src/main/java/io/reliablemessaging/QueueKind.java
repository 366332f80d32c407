package io.reliablemessaging;

/** What a queue is for. */
public enum QueueKind {
  /** An ordinary queue. */
  LOCAL,
  /** Forwards its messages over HTTP to a queue of another system. */
  TRANSFER,
  /** Other systems in the same database may write to it. */
  SHARED_RECEIVE,
  /** A name for another system's shared-receive queue. */
  SHARED_SEND,
  /** Takes messages that failed, expired or were refused. Applications cannot send to it. */
  DEAD_LETTER,
  /** A subscription to a topic. Cannot be set. */
  SUBSCRIPTION,
  /** A temporary queue. Cannot be set. */
  TEMPORARY,
  /** Publishes its messages to a broker. */
  RELAY
}
