package io.reliablemessaging.internal.listener;

import static io.reliablemessaging.internal.listener.SpringInternals.field;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.engine.Shards;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.transaction.ApplicationWork;
import io.reliablemessaging.listener.JsonMessageConverter;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.jms.config.JmsListenerEndpoint;
import org.springframework.jms.config.MethodJmsListenerEndpoint;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;
import org.springframework.jms.listener.adapter.MessageListenerAdapter;
import org.springframework.jms.listener.adapter.MessagingMessageListenerAdapter;
import org.springframework.jms.support.JmsUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.ClassUtils;

/** Works out the strongest guarantee that one listener can have, and the layers that give it. */
final class ListenerPlan {

  private final Object listener;
  private final Object bean;

  /** What a message may reach. Only the delegate of a MessageListenerAdapter can have several. */
  private final List<Method> methods;

  private final Method method;
  final String name;

  ListenerCall call;
  private @Nullable MethodListener adapter;

  ListenerPlan(@Nullable JmsListenerEndpoint endpoint, String id, Object listener) {
    this.listener = listener;
    this.call = ListenerCall.of(listener);
    if (endpoint instanceof MethodJmsListenerEndpoint annotated
        && annotated.getBean() != null
        && annotated.getMethod() != null) {
      this.bean = annotated.getBean();
      this.methods = List.of(annotated.getMethod());
    } else {
      Object delegate =
          listener instanceof MessageListenerAdapter ? field(listener, "delegate") : null;
      List<Method> handlers =
          delegate == null || delegate == listener ? List.of() : handlers(listener, delegate);
      this.bean = delegate == null || handlers.isEmpty() ? listener : delegate;
      this.methods = handlers.isEmpty() ? List.of(onMessage(listener)) : handlers;
    }
    this.method = methods.get(0);
    Class<?> type = AopProxyUtils.ultimateTargetClass(bean);
    this.name =
        ClassUtils.isLambdaClass(type)
            ? id
            : ClassUtils.getShortName(type) + "." + method.getName();
  }

  private static Method onMessage(Object listener) {
    return listener instanceof SessionAwareMessageListener
        ? ClassUtils.getMethod(
            SessionAwareMessageListener.class, "onMessage", Message.class, Session.class)
        : ClassUtils.getMethod(MessageListener.class, "onMessage", Message.class);
  }

  /** The methods among which a MessageListenerAdapter chooses for each message. */
  private static List<Method> handlers(Object adapter, Object delegate) {
    if (delegate instanceof SessionAwareMessageListener || delegate instanceof MessageListener) {
      return List.of(onMessage(delegate));
    }
    Object name = field(adapter, "defaultListenerMethod");
    return Arrays.stream(AopProxyUtils.ultimateTargetClass(delegate).getMethods())
        .filter(method -> method.getName().equals(name) && !method.isBridge())
        .toList();
  }

  /**
   * Replaces Spring's adapter by a {@link MethodListener}. An application's subclass of it stays.
   */
  void adaptMethod(QueuePolicy policy, @Nullable JsonMessageConverter json) {
    if (listener.getClass() == MessagingMessageListenerAdapter.class) {
      var original = (MessagingMessageListenerAdapter) listener;
      adapter = new MethodListener(name, original, policy.batchSize() > 1, json);
      call = adapter;
    } else if (listener.getClass() == MessageListenerAdapter.class && bean != listener) {
      call =
          ListenerCall.of(
              DelegateAdapter.of(name, (MessageListenerAdapter) listener, methods, json));
    }
    if (adapter == null) {
      checkEndsInTime(
          "a custom adapter calls it", methods.stream().anyMatch(AsyncResult::isReturnedBy));
    }
    AsyncResult.check(name, method);
    if (takesBatches() && hasReply()) {
      throw new ConfigurationException(
          "Listener " + name + " takes batches and returns a value, but a batch has no one reply.",
          "Make the method void and send its replies with a JmsTemplate, or set batch-size to 1.");
    }
  }

  private boolean hasReply() {
    ResolvableType type = ResolvableType.forMethodParameter(new MethodParameter(method, -1));
    Class<?> value = (AsyncResult.isAwaitable(type.toClass()) ? type.getGeneric() : type).toClass();
    return value != void.class && value != Void.class && !value.getName().equals("kotlin.Unit");
  }

  /** Refuses an asynchronous listener that Spring alone will call, since Spring would not wait. */
  void checkEndsInTime(String why) {
    checkEndsInTime(
        why,
        methods.stream()
            .anyMatch(one -> AsyncResult.isReturnedBy(one) || AsyncBypass.isAnnotated(bean, one)));
  }

  private void checkEndsInTime(String why, boolean late) {
    if (late) {
      throw new ConfigurationException(
          "The work of listener %s ends after it returns, and the acknowledgement cannot wait, because %s."
              .formatted(name, why),
          "Let the method finish its work before it returns, or give it the rmListenerContainerFactory.");
    }
  }

  void keepOnContainerThread(@Nullable BeanFactory beans) {
    if (methods.stream().anyMatch(one -> AsyncBypass.isAnnotated(bean, one))) {
      call = AsyncBypass.around(call, name, bean, beans);
    }
  }

  boolean takesBatches() {
    return adapter != null && adapter.takesBatches();
  }

  /**
   * Puts the acknowledgement into the listener's transaction if that can be done.
   *
   * @param outer the manager that the container was given
   */
  Guarantee joinTransaction(
      AbstractMessageListenerContainer container,
      Shards shards,
      QueuePolicy policy,
      @Nullable PlatformTransactionManager outer,
      @Nullable BeanFactory beans) {
    List<TransactionalMethod> transactional =
        methods.stream()
            .map(one -> TransactionalMethod.find(bean, one))
            .filter(Objects::nonNull)
            .toList();
    TransactionalMethod own = transactional.isEmpty() ? null : transactional.get(0);
    if (own == null && outer == null) {
      return TransactionalMethod.isAnnotated(bean, method)
          ? Guarantee.atLeastOnce(
              "no Spring proxy applies its @Transactional; that takes a DataSource and a transaction manager")
          : Guarantee.NOT_TRANSACTIONAL;
    }
    TransactionManager manager = own == null ? outer : own.manager(beans);
    String obstacle = obstacle(container, policy, own, outer != null && manager == outer);
    StoreTransactions.Verdict verdict =
        obstacle != null
            ? new StoreTransactions.Verdict(obstacle)
            : StoreTransactions.judge(manager, shards.dataSource(), shards.isSplit());
    BooleanSupplier acknowledges = verdict.acknowledges(name, policy.requireExactlyOnce());
    for (TransactionalMethod one : transactional) {
      if (one.manager(beans) instanceof PlatformTransactionManager && !one.proxy().isFrozen()) {
        var advice = new AcknowledgingAdvice(call, one, adapter, acknowledges);
        one.adviseInside(advice);
        call = advice;
      }
    }
    if (outer != null) {
      var transaction =
          new TransactionTemplate(outer, SpringInternals.transactionDefinition(container));
      call = inTransaction(call, transaction, own == null ? acknowledges : () -> false);
    }
    if (verdict.obstacle() != null) {
      return Guarantee.atLeastOnce(verdict.obstacle());
    }
    call = exactlyOnce(call);
    Class<?> result = method.getReturnType();
    return AsyncResult.isAwaitable(result)
            && !Callable.class.isAssignableFrom(result)
            && !AsyncBypass.isAnnotated(bean, method)
        ? Guarantee.atLeastOnce(
            "its transaction does not cover what its "
                + result.getSimpleName()
                + " does on other threads")
        : Guarantee.EXACTLY_ONCE;
  }

  /**
   * The transaction of a container that was given a manager. Spring would begin it before the
   * receive, and so keep a database connection for each idle consumer.
   */
  private static ListenerCall inTransaction(
      ListenerCall listener, TransactionTemplate transaction, BooleanSupplier acknowledges) {
    return invocation ->
        transaction.executeWithoutResult(
            status -> {
              try {
                listener.call(invocation);
              } catch (JMSException e) {
                throw JmsUtils.convertJmsAccessException(e);
              }
              // Pools and drivers refuse to work for an interrupted thread.
              Thread.interrupted();
              if (acknowledges.getAsBoolean()) {
                invocation.acknowledgeInTransaction();
              } else {
                ApplicationWork.refuseIfDropped();
              }
            });
  }

  /**
   * The session must not hold what the listener sends outside its transaction: that would wait for
   * a session commit which comes after the acknowledgement.
   */
  private static ListenerCall exactlyOnce(ListenerCall listener) {
    return invocation -> {
      invocation.work.prepareForTransaction();
      invocation.work.sends().setHoldsSends(false);
      try {
        listener.call(invocation);
      } finally {
        invocation.work.sends().setHoldsSends(true);
      }
    };
  }

  private @Nullable String obstacle(
      AbstractMessageListenerContainer container,
      QueuePolicy policy,
      @Nullable TransactionalMethod own,
      boolean insideContainerTransaction) {
    if (!policy.persistent()) {
      return "its messages are held in memory, not in the database";
    }
    if (!container.isSessionTransacted() && !container.isAcknowledgeAfterListener()) {
      return "its container leaves acknowledging to it";
    }
    if (own == null) {
      return null;
    }
    if (methods.size() > 1
        || (listener instanceof MessageListenerAdapter
            && bean != listener
            && listener.getClass() != MessageListenerAdapter.class)) {
      return "its adapter chooses a method for each message";
    }
    if (adapter == null && method.getReturnType() != void.class) {
      return "a custom adapter sends its reply after the transaction";
    }
    return own.obstacle(insideContainerTransaction);
  }
}
