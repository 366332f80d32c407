package io.reliablemessaging.internal.jms;

import jakarta.jms.IllegalStateException;
import jakarta.jms.IllegalStateRuntimeException;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidClientIDRuntimeException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidDestinationRuntimeException;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.InvalidSelectorRuntimeException;
import jakarta.jms.JMSException;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.JMSSecurityRuntimeException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageFormatRuntimeException;
import jakarta.jms.MessageNotWriteableException;
import jakarta.jms.MessageNotWriteableRuntimeException;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.ResourceAllocationRuntimeException;
import jakarta.jms.TransactionInProgressException;
import jakarta.jms.TransactionInProgressRuntimeException;
import jakarta.jms.TransactionRolledBackException;
import jakarta.jms.TransactionRolledBackRuntimeException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns the classic API's exceptions into their unchecked counterparts. */
final class Unchecked {

  interface Call<T> {
    T call() throws JMSException;
  }

  private interface Counterpart {
    JMSRuntimeException create(@Nullable String message, @Nullable String code, Throwable cause);
  }

  private static final Map<Class<? extends JMSException>, Counterpart> COUNTERPARTS =
      Map.of(
          IllegalStateException.class, IllegalStateRuntimeException::new,
          InvalidClientIDException.class, InvalidClientIDRuntimeException::new,
          InvalidDestinationException.class, InvalidDestinationRuntimeException::new,
          InvalidSelectorException.class, InvalidSelectorRuntimeException::new,
          JMSSecurityException.class, JMSSecurityRuntimeException::new,
          MessageFormatException.class, MessageFormatRuntimeException::new,
          MessageNotWriteableException.class, MessageNotWriteableRuntimeException::new,
          ResourceAllocationException.class, ResourceAllocationRuntimeException::new,
          TransactionInProgressException.class, TransactionInProgressRuntimeException::new,
          TransactionRolledBackException.class, TransactionRolledBackRuntimeException::new);

  private Unchecked() {}

  static <T> T get(Call<T> call) {
    try {
      return call.call();
    } catch (JMSException e) {
      throw convert(e);
    }
  }

  static JMSRuntimeException convert(JMSException e) {
    for (var counterpart : COUNTERPARTS.entrySet()) {
      if (counterpart.getKey().isInstance(e)) {
        return counterpart.getValue().create(e.getMessage(), e.getErrorCode(), e);
      }
    }
    return new JMSRuntimeException(e.getMessage(), e.getErrorCode(), e);
  }
}
