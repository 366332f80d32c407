package io.reliablemessaging;

/** The ways in which messages enter and leave a queue. Each can be paused by itself. */
public enum QueueFlow {
  SEND,
  RECEIVE,
  TRANSFER_OUT,
  TRANSFER_IN
}
