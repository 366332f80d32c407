package io.reliablemessaging.system;

import io.reliablemessaging.system.Event.Key;

/** What listeners saw of one message. A time is an event's place in the ledger. */
final class Trace {

  static final int NEVER = Integer.MAX_VALUE;

  final Key key;
  final int firstDelivered;
  Batch batch;
  int unmarkedDeliveries;

  /** Of an attempt that counts: a stale holder may finish late, so long as it cannot commit. */
  int lastFinished = NEVER;

  Trace(Key key, int firstDelivered) {
    this.key = key;
    this.firstDelivered = firstDelivered;
  }

  /** Takes null for a message that no listener saw. */
  static boolean isProcessed(Trace trace) {
    return trace != null && trace.lastFinished != NEVER;
  }
}
