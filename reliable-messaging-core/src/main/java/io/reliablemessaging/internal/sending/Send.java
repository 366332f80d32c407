package io.reliablemessaging.internal.sending;

import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;

/** One message for one queue, admitted by flow control and not yet stored. */
public record Send(QueueEntry queue, NewMessage message, FlowControl.Reservation reservation) {

  int size() {
    return message.data().length;
  }

  /** Must be called once the send is stored or given up. */
  public void release() {
    reservation.release(size());
  }
}
