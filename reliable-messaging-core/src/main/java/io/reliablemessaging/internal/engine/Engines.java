package io.reliablemessaging.internal.engine;

import jakarta.jms.ConnectionFactory;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.connection.DelegatingConnectionFactory;
import org.springframework.jms.connection.SingleConnectionFactory;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the engines behind a connection factory, whose public methods must not show them. */
public final class Engines {

  /** The factory of pooled-jms, which is not a dependency. */
  public static final String POOL = "org.messaginghub.pooled.jms.JmsPoolConnectionFactory";

  private static volatile Function<ConnectionFactory, @Nullable Shards> access = factory -> null;

  private Engines() {}

  /** The provider's factory calls this when its class is initialized. */
  public static void grantAccess(Function<ConnectionFactory, @Nullable Shards> shardsOf) {
    access = shardsOf;
  }

  /** For a factory that is known to be this provider's. */
  public static Shards shardsOf(ConnectionFactory factory) {
    return Objects.requireNonNull(find(factory), "The factory is another provider's");
  }

  /** For such a factory that has no shards. */
  public static Engine of(ConnectionFactory factory) {
    Shards shards = shardsOf(factory);
    Assert.state(!shards.isSplit(), "The factory has an engine for each shard");
    return shards.engines().get(0);
  }

  /** Looks inside Spring's wrappers and pooled-jms. Null for another provider's factory. */
  public static @Nullable Shards find(@Nullable ConnectionFactory factory) {
    return factory == null ? null : access.apply(unwrapped(factory));
  }

  /** Takes off the wrappers that show their target. */
  public static ConnectionFactory unwrapped(ConnectionFactory factory) {
    ConnectionFactory target;
    if (factory instanceof SingleConnectionFactory wrapper) {
      target = wrapper.getTargetConnectionFactory();
    } else if (factory instanceof DelegatingConnectionFactory wrapper) {
      target = wrapper.getTargetConnectionFactory();
    } else {
      target = unpooled(factory);
    }
    return target == null || target == factory ? factory : unwrapped(target);
  }

  /** The factory that a pool draws on; any other factory is itself. */
  public static ConnectionFactory unpooled(ConnectionFactory factory) {
    Method getter = ClassUtils.getMethodIfAvailable(factory.getClass(), "getConnectionFactory");
    return getter != null
            && getter.getDeclaringClass().getName().equals(POOL)
            && ReflectionUtils.invokeMethod(getter, factory) instanceof ConnectionFactory target
        ? target
        : factory;
  }
}
