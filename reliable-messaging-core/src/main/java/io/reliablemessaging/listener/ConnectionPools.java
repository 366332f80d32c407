package io.reliablemessaging.listener;

import jakarta.jms.ConnectionFactory;
import java.lang.reflect.Method;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Looks inside pooled-jms, which is not a dependency. */
final class ConnectionPools {

  static final String POOL = "org.messaginghub.pooled.jms.JmsPoolConnectionFactory";

  private ConnectionPools() {}

  /** The factory that a pool draws on; any other factory is itself. */
  static ConnectionFactory unwrap(ConnectionFactory factory) {
    Method getter = ClassUtils.getMethodIfAvailable(factory.getClass(), "getConnectionFactory");
    return getter != null
            && getter.getDeclaringClass().getName().equals(POOL)
            && ReflectionUtils.invokeMethod(getter, factory) instanceof ConnectionFactory target
        ? target
        : factory;
  }
}
