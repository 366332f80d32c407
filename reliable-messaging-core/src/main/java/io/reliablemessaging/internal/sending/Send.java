package io.reliablemessaging.internal.sending;

import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.store.NewRow;

/** One message for one queue, admitted by flow control and not yet stored. */
public record Send(QueueEntry queue, NewRow row, FlowControl.Admission admission) {

  int size() {
    return row.data().length;
  }

  /** Must be called once the send is stored or given up. */
  public void release() {
    admission.release(size());
  }
}
