package io.reliablemessaging.internal.listener;

import jakarta.jms.JMSException;
import java.util.function.BooleanSupplier;
import org.springframework.jms.support.JmsUtils;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * The transaction of a container that was given a manager. Spring would begin it before the
 * receive, and so keep a database connection for each idle consumer; this begins it once there is a
 * message.
 */
final class ContainerTransaction implements Target {

  private final Target listener;
  private final TransactionTemplate transaction;
  private final BooleanSupplier acknowledges;

  ContainerTransaction(
      Target listener, TransactionTemplate transaction, BooleanSupplier acknowledges) {
    this.listener = listener;
    this.transaction = transaction;
    this.acknowledges = acknowledges;
  }

  @Override
  public void call(Invocation invocation) {
    transaction.executeWithoutResult(
        status -> {
          try {
            listener.call(invocation);
          } catch (JMSException e) {
            throw JmsUtils.convertJmsAccessException(e);
          }
          Thread.interrupted();
          if (acknowledges.getAsBoolean()) {
            invocation.acknowledgeInTransaction();
          }
        });
  }
}
