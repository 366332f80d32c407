package io.reliablemessaging.internal.engine;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A consumer on which a listener container can wait for long, and still stop at once. */
public interface WakeableConsumer {

  /** Whether its last receive found nothing. */
  boolean isIdle();

  /** Receives, and gives up if {@code wanted} is false now or at a {@link #wake()}. */
  @Nullable Message receiveWhile(BooleanSupplier wanted, long timeoutMillis) throws JMSException;

  void wake();
}
