package io.reliablemessaging.boot.internal.events;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.internal.jms.Gathering;
import io.reliablemessaging.internal.jms.RmQueueClient;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.context.event.GenericApplicationListener;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Sends each published event to the queues of its listeners. */
final class EventSends implements GenericApplicationListener {

  private final ConfigurableListableBeanFactory beans;
  private final Supplier<RmQueueClient> client;
  private final AtomicReference<@Nullable Routes> routes = new AtomicReference<>();
  private volatile boolean started;

  EventSends(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
    this.client =
        SingletonSupplier.of(
            () ->
                (RmQueueClient)
                    beans.getBean(ReliableMessagingConnectionFactory.class).getQueueClient());
  }

  /** All listeners, and those of each class of event that was published. */
  private record Routes(
      List<EventRoute> all, Map<Class<?>, List<EventRoute>> byClass, Supplier<EventJson> json) {

    List<EventRoute> of(Class<?> event) {
      List<EventRoute> known = byClass.get(event);
      if (known == null) {
        known =
            all.stream()
                .filter(route -> route.listener.eventType().toClass().isAssignableFrom(event))
                .toList();
        byClass.put(event, known);
      }
      return known;
    }
  }

  /** An event that a bean publishes while others are still being created is not lost. */
  private Routes routes() {
    if (routes.get() == null) {
      routes.compareAndSet(null, findRoutes());
    }
    return Objects.requireNonNull(routes.get());
  }

  private Routes findRoutes() {
    Collection<ListenerMethod> listeners = ListenerMethod.findAll(beans);
    if (!listeners.isEmpty()
        && !ClassUtils.isPresent(
            "tools.jackson.databind.json.JsonMapper", EventSends.class.getClassLoader())) {
      throw new ConfigurationException(
          "A @QueuedEventListener gets its events as JSON, and Jackson 3 is not on the class path.",
          "Add spring-boot-starter-jackson.");
    }
    Supplier<EventJson> json = SingletonSupplier.of(() -> new EventJson(beans));
    return new Routes(
        listeners.stream().map(listener -> new EventRoute(listener, json.get(), beans)).toList(),
        new ConcurrentHashMap<>(),
        json);
  }

  /** Looks for listeners again even if an early event made it look: more types are known now. */
  List<EventRoute> start() {
    Routes found = findRoutes();
    routes.set(found);
    started = true;
    return found.all;
  }

  /** Spring remembers the answer, so an application with no such listener pays nothing. */
  @Override
  public boolean supportsEventType(ResolvableType type) {
    return !started || !routes().all.isEmpty();
  }

  /** On another thread the send would miss the publisher's transaction. */
  @Override
  public boolean supportsAsyncExecution() {
    return false;
  }

  @Override
  public void onApplicationEvent(ApplicationEvent published) {
    Object event = published instanceof PayloadApplicationEvent<?> it ? it.getPayload() : published;
    Routes known = routes();
    List<EventRoute> matching = known.of(event.getClass());
    if (matching.isEmpty()) {
      return;
    }
    Supplier<EventJson.Written> json = SingletonSupplier.of(() -> known.json.get().write(event));
    if (matching.size() == 1) {
      matching.get(0).send(event, published, json, client.get());
    } else {
      Gathering.together(
          client.get(),
          queues -> matching.forEach(route -> route.send(event, published, json, queues)));
    }
  }
}
