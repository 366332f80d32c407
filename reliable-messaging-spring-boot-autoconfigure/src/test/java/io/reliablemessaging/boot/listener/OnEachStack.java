package io.reliablemessaging.boot.listener;

import jakarta.jms.ConnectionFactory;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionTemplate;

/** An application with no message listener, on each stack in turn. */
@ParameterizedClass
@MethodSource("io.reliablemessaging.boot.listener.Stack#all")
@Timeout(60)
abstract class OnEachStack {

  static App app;

  @Parameter Stack stack;

  final String queue = "q-" + UUID.randomUUID();

  record Event(TransactionPhase phase, Runnable action) {}

  static class EventListeners {

    @TransactionalEventListener(phase = TransactionPhase.BEFORE_COMMIT)
    void beforeCommit(Event event) {
      run(event, TransactionPhase.BEFORE_COMMIT);
    }

    @TransactionalEventListener(phase = TransactionPhase.AFTER_COMMIT)
    void afterCommit(Event event) {
      run(event, TransactionPhase.AFTER_COMMIT);
    }

    @TransactionalEventListener(phase = TransactionPhase.AFTER_ROLLBACK)
    void afterRollback(Event event) {
      run(event, TransactionPhase.AFTER_ROLLBACK);
    }

    private static void run(Event event, TransactionPhase phase) {
      if (event.phase() == phase) {
        event.action().run();
      }
    }
  }

  static class Methods {
    @Bean
    PlatformTransactionManager elsewhere() {
      return new JdbcTransactionManager(app.database.dataSource());
    }

    @Transactional
    void onTheStore(Runnable work) {
      work.run();
    }

    @Transactional("elsewhere")
    void onAnotherResource(Runnable work) {
      work.run();
    }
  }

  @BeforeParameterizedClassInvocation
  static void start(Stack stack) {
    app = new App(stack).with("rm.queues.apart.join-transaction=false");
    app.start(EventListeners.class, Methods.class);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    // Null when the store is not installed.
    if (app != null) {
      app.close();
      app = null;
    }
  }

  List<Object> seenByOthers() {
    return CompletableFuture.supplyAsync(() -> app.drain(queue)).join();
  }

  static JmsTemplate template(boolean transacted) {
    var template = new JmsTemplate(app.bean(ConnectionFactory.class));
    template.setSessionTransacted(transacted);
    template.setReceiveTimeout(App.PATIENCE.toMillis());
    return template;
  }

  static void rolledBack(TransactionTemplate transaction, Runnable work) {
    transaction.executeWithoutResult(
        status -> {
          work.run();
          status.setRollbackOnly();
        });
  }

  static TransactionTemplate propagation(int behaviour) {
    TransactionTemplate transaction = app.transaction();
    transaction.setPropagationBehavior(behaviour);
    return transaction;
  }
}
