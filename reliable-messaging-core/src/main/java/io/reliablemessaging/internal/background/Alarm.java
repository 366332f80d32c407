package io.reliablemessaging.internal.background;

import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;

/** Logs a lasting trouble once when it starts and once when it clears. */
public final class Alarm {

  private final Log log;
  private final String duty;
  private final AtomicBoolean raised = new AtomicBoolean();

  /** The duty is worded to precede "fails" and "works again". */
  public Alarm(Log log, String duty) {
    this.log = log;
    this.duty = duty;
  }

  public void raise(Throwable cause) {
    if (raised.compareAndSet(false, true)) {
      log.warn(duty + " fails, and is being retried: " + cause);
    }
    log.debug(duty + " failed", cause);
  }

  public void clear() {
    if (raised.get() && raised.compareAndSet(true, false)) {
      log.info(duty + " works again");
    }
  }

  public boolean isRaised() {
    return raised.get();
  }
}
