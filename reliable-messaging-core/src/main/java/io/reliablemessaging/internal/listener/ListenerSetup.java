package io.reliablemessaging.internal.listener;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.catalog.LocalListeners;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.engine.ListenerDefaults;
import io.reliablemessaging.internal.engine.Shards;
import io.reliablemessaging.listener.JsonMessageConverter;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.Session;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.jms.config.AbstractJmsListenerEndpoint;
import org.springframework.jms.config.JmsListenerContainerFactory;
import org.springframework.jms.config.JmsListenerEndpoint;
import org.springframework.jms.connection.JmsTransactionManager;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.AbstractPollingMessageListenerContainer;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.MessageListenerContainer;
import org.springframework.jms.listener.SimpleMessageListenerContainer;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.transaction.PlatformTransactionManager;

/**
 * Gives a new listener container, of any factory or of none, its guarantee and its queue's
 * settings. A container of another provider is left alone.
 */
public final class ListenerSetup {

  private static final Log log = LogFactory.getLog(ListenerSetup.class);

  private final @Nullable BeanFactory beans;
  private final ListenerDefaults defaults;

  /** The beans supply the defaults, and the managers of {@code @Transactional} listeners. */
  public ListenerSetup(@Nullable BeanFactory beans) {
    this.beans = beans;
    this.defaults =
        beans == null
            ? ListenerDefaults.NONE
            : beans
                .getBeanProvider(ListenerDefaults.class)
                .getIfUnique(() -> ListenerDefaults.NONE);
  }

  /** Must run before the container is initialized. A second call does nothing. */
  public void apply(
      MessageListenerContainer created,
      JmsListenerEndpoint endpoint,
      JmsListenerContainerFactory<?> factory) {
    if (created instanceof AbstractMessageListenerContainer container) {
      boolean hasConcurrency =
          endpoint instanceof AbstractJmsListenerEndpoint own && own.getConcurrency() != null;
      apply(
          container,
          endpoint,
          endpoint.getId(),
          choseSessionMode(factory, container),
          hasConcurrency);
    }
  }

  /**
   * For a container that is a bean. Returns true if it is on this provider, and so needs another
   * call should it get its listener later.
   */
  boolean apply(AbstractMessageListenerContainer container, String beanName) {
    return apply(
        container,
        null,
        beanName,
        SpringInternals.choseSessionMode(container),
        SpringInternals.hasSeveralConsumers(container));
  }

  private boolean apply(
      AbstractMessageListenerContainer container,
      @Nullable JmsListenerEndpoint endpoint,
      String id,
      boolean choseSessionMode,
      boolean hasConcurrency) {
    ConnectionFactory connections = container.getConnectionFactory();
    Object installed = container.getMessageListener();
    Object listener = installed instanceof DeferredSetup deferred ? deferred.listener : installed;
    if (connections == null || listener instanceof GuardedListener) {
      return connections != null;
    }
    Provider provider = Provider.of(connections);
    boolean unknown = provider.failure() != null;
    if (unknown) {
      log.warn(
          "A %s gave no connection, so its listener is set up when the first message shows who the provider is: %s"
              .formatted(Engines.unwrapped(connections).getClass().getName(), provider.failure()));
    }
    // With no transaction manager on the container, a transacted session suits any provider.
    if (!provider.ours() && !(unknown && SpringInternals.transactionManager(container) == null)) {
      return false;
    }
    if (!choseSessionMode && acknowledgesRegardless(container)) {
      container.setSessionTransacted(true);
    }
    if (!acknowledgesRegardless(container)
        && container instanceof SimpleMessageListenerContainer simple
        && SpringInternals.removeExecutor(simple)) {
      log.info(
          "The listener of container '%s' runs on its sessions' threads, because on the task executor one message would acknowledge another. Its concurrency sets their number."
              .formatted(id));
    }
    Shards shards = provider.shards();
    String clientId = container.getClientId();
    if (shards != null && clientId != null) {
      container.setClientId(shards.listeners().shareClientId(clientId));
    }
    if (listener == null
        || (container.getDestination() == null && container.getDestinationName() == null)) {
      return true;
    }
    if (unknown) {
      if (listener == installed) {
        Runnable again = () -> apply(container, endpoint, id, choseSessionMode, hasConcurrency);
        container.setMessageListener(new DeferredSetup(container, listener, again));
      }
      return false;
    }
    var plan = new ListenerPlan(endpoint, id, listener);
    if (shards != null) {
      guard(container, plan, shards, hasConcurrency);
      return true;
    }
    String why =
        connections.getClass().getName()
            + " replaces the metadata of Reliable Messaging's connections";
    plan.checkEndsInTime(why);
    container.setMessageListener(listener);
    log.warn(
        "Listener %s has neither exactly once nor its rm.queues settings, because %s. Give its container factory the rmConnectionFactory bean."
            .formatted(plan.name, why));
    return false;
  }

  private void guard(
      AbstractMessageListenerContainer container,
      ListenerPlan plan,
      Shards shards,
      boolean hasConcurrency) {
    Source source = Source.of(container, shards, plan.name);
    plan.adaptMethod(source.policy(), jsonConverter(container));
    applyThreads(container, hasConcurrency, source);
    if (shards.isSplit()) {
      Source.serveAllShards(container);
    }

    PlatformTransactionManager outer = takeTransactionManager(container);
    if (!acknowledgesRegardless(container)) {
      plan.keepOnContainerThread(beans);
    }
    Guarantee guarantee =
        acknowledgesRegardless(container)
            ? acknowledgedRegardless(plan)
            : plan.joinTransaction(container, shards, source.policy(), outer, beans);
    int batchSize = plan.takesBatches() ? source.policy().batchSize() : 1;
    announce(
        plan.name,
        source,
        guarantee,
        batchSize,
        !shards.isSplit() && StoreTransactions.routes(shards.dataSource()));

    boolean named = container.isSubscriptionDurable() || container.isSubscriptionShared();
    var entry =
        new LocalListeners.Entry(
            plan.name,
            source.name(),
            source.topic(),
            named ? container.getSubscriptionName() : null,
            guarantee.name(),
            guarantee.reason());
    Runnable remove = shards.listeners().add(entry, container::isRunning);
    GuardedListener.install(
        container, Failures.logging(plan.name, shards.clock()), plan.call, batchSize, remove);
  }

  private @Nullable JsonMessageConverter jsonConverter(AbstractMessageListenerContainer container) {
    MessageConverter own = container.getMessageConverter();
    return (own != null ? own : defaults.json()) instanceof JsonMessageConverter json ? json : null;
  }

  private void applyThreads(
      AbstractMessageListenerContainer container, boolean hasItsOwn, Source source) {
    String concurrency = source.policy().concurrency();
    // Each consumer of an unshared subscription would get its own copy of every message.
    boolean consumersCompete = !source.topic() || container.isSubscriptionShared();
    if (concurrency != null && !hasItsOwn && consumersCompete) {
      container.setConcurrency(concurrency);
    }
    if (defaults.virtualThreads() && container instanceof DefaultMessageListenerContainer polling) {
      polling.setVirtualThreads(true);
    }
  }

  /**
   * Takes the transaction manager off the container and returns it, for {@link ListenerPlan} to
   * apply. Null for a JMS manager on this provider, since a transacted session does the same.
   */
  private static @Nullable PlatformTransactionManager takeTransactionManager(
      AbstractMessageListenerContainer container) {
    PlatformTransactionManager manager = SpringInternals.transactionManager(container);
    if (manager == null) {
      return null;
    }
    ((AbstractPollingMessageListenerContainer) container).setTransactionManager(null);
    container.setSessionTransacted(true);
    return manager instanceof JmsTransactionManager jms
            && (container.getConnectionFactory() == jms.getConnectionFactory()
                || Engines.find(jms.getConnectionFactory()) != null)
        ? null
        : manager;
  }

  /** Boot's configurer gives a simple factory AUTO_ACKNOWLEDGE when nobody asked for it. */
  private static boolean choseSessionMode(
      JmsListenerContainerFactory<?> factory, AbstractMessageListenerContainer container) {
    boolean mayBeBootsDefault =
        container instanceof SimpleMessageListenerContainer
            && container.getSessionAcknowledgeMode() == Session.AUTO_ACKNOWLEDGE;
    return SpringInternals.isSet(factory, "sessionTransacted")
        || (!mayBeBootsDefault && SpringInternals.isSet(factory, "sessionAcknowledgeMode"));
  }

  /** Whether the session acknowledges a message even if its listener fails. */
  private static boolean acknowledgesRegardless(AbstractMessageListenerContainer container) {
    return !container.isSessionTransacted()
        && container.getSessionAcknowledgeMode() != Session.CLIENT_ACKNOWLEDGE;
  }

  private static Guarantee acknowledgedRegardless(ListenerPlan plan) {
    String reason =
        "its container or container factory chose a session mode that acknowledges even if the listener fails";
    if (plan.takesBatches()) {
      throw new ConfigurationException(
          "Listener " + plan.name + " cannot take batches, because " + reason + ".",
          "Make the factory's sessions transacted, or set batch-size to 1.");
    }
    return Guarantee.atMostOnce(reason);
  }

  private static void announce(
      String name, Source source, Guarantee guarantee, int batchSize, boolean routed) {
    String proviso =
        routed && guarantee.isExactlyOnce()
            ? " in the database that holds the queues; a transaction that is routed to another is refused"
            : "";
    String line =
        "Listener %s on %s%s: %s"
            .formatted(
                name,
                source,
                batchSize > 1 ? ", in batches of up to " + batchSize : "",
                guarantee + proviso);
    if (source.policy().requireExactlyOnce() && !guarantee.isExactlyOnce()) {
      throw new ConfigurationException(
          line + ". The " + source + " has require-exactly-once.",
          "Make the listener a read-write @Transactional method on the DataSource that holds the queues, in a transacted container, or turn require-exactly-once off.");
    }
    if (guarantee.surprising()) {
      log.warn(line);
    } else {
      log.info(line);
    }
    if (source.name().equals("ActiveMQ.DLQ")) {
      log.warn(
          "Listener %s gets no dead letters from 'ActiveMQ.DLQ' unless dead-letter-queue names it. They go to 'DLQ'."
              .formatted(name));
    }
  }
}
