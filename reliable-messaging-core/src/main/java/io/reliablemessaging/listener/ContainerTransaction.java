package io.reliablemessaging.listener;

import jakarta.jms.JMSException;
import org.springframework.jms.support.JmsUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * The transaction of a container that was given a manager. Spring would begin it before the
 * receive, and so keep a database connection for each idle consumer; this begins it once there is a
 * message.
 */
final class ContainerTransaction implements Target {

  private final Target listener;
  private final TransactionTemplate transaction;
  private final boolean acknowledges;

  ContainerTransaction(Target listener, PlatformTransactionManager manager, boolean acknowledges) {
    this.listener = listener;
    this.transaction = new TransactionTemplate(manager);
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
          if (acknowledges) {
            invocation.acknowledgeInTransaction();
          }
        });
  }
}
