package io.reliablemessaging.internal.jms;

import jakarta.jms.Connection;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.util.ClassUtils;

/**
 * JMSContext, JMSProducer and JMSConsumer, as proxies. Each of their methods calls its twin, a
 * public method with the same name and parameters, and makes its exception unchecked. Most twins
 * are in the classic API. The rest are in {@link RmContext}, {@link RmContextProducer} and {@link
 * RmConsumer}, where nothing else calls them. A missing twin stops this class from loading.
 */
final class SimplifiedApi {

  /** Chooses the object on which to call a twin, by the class that declares the twin. */
  interface Targets {
    Object target(Class<?> declaring) throws JMSException;
  }

  private static final Map<Method, Method> TWINS = new HashMap<>();

  static {
    findTwins(JMSContext.class, RmContext.class, Connection.class, Session.class);
    findTwins(JMSProducer.class, RmContextProducer.class, MessageProducer.class, Message.class);
    findTwins(JMSConsumer.class, RmConsumer.class);
  }

  private SimplifiedApi() {}

  /** The first class that has a twin wins. */
  private static void findTwins(Class<?> api, Class<?>... classes) {
    for (Method method : api.getMethods()) {
      // A message keeps the type of a boxed value, so one setter serves for every type.
      boolean setter = method.getName().equals("setProperty");
      String name = setter ? "setObjectProperty" : method.getName();
      Class<?>[] parameters =
          setter ? new Class<?>[] {String.class, Object.class} : method.getParameterTypes();
      TWINS.put(
          method,
          Arrays.stream(classes)
              .map(type -> ClassUtils.getMethodIfAvailable(type, name, parameters))
              .filter(Objects::nonNull)
              .findFirst()
              .orElseThrow(() -> new IllegalStateException(method + " has no twin")));
    }
  }

  static <T> T proxy(Class<T> api, Targets targets) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          Method twin = TWINS.get(method);
          if (twin == null) {
            return switch (method.getName()) {
              case "equals" -> proxy == arguments[0];
              case "hashCode" -> System.identityHashCode(proxy);
              default -> api.getSimpleName() + "@" + Integer.toHexString(proxy.hashCode());
            };
          }
          Object result = call(twin, targets, arguments);
          // A JMSProducer returns itself from each send and setter.
          return result == null && method.getReturnType() == api ? proxy : result;
        };
    return api.cast(Proxy.newProxyInstance(api.getClassLoader(), new Class<?>[] {api}, handler));
  }

  private static @Nullable Object call(Method twin, Targets targets, Object[] arguments)
      throws Throwable {
    try {
      Object result = twin.invoke(targets.target(twin.getDeclaringClass()), arguments);
      if (targets instanceof RmContext context && result instanceof RmConsumer consumer) {
        context.startIfAutomatic();
        return proxy(JMSConsumer.class, declaring -> consumer);
      }
      return result;
    } catch (JMSException | InvocationTargetException e) {
      Throwable thrown = e instanceof InvocationTargetException by ? by.getTargetException() : e;
      throw thrown instanceof JMSException checked ? Unchecked.convert(checked) : thrown;
    }
  }

  /** Tells a native image about the proxies and the twins. Named in {@code aot.factories}. */
  static final class Hints implements RuntimeHintsRegistrar {
    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
      for (Class<?> api : new Class<?>[] {JMSContext.class, JMSProducer.class, JMSConsumer.class}) {
        hints.proxies().registerJdkProxy(api);
        hints.reflection().registerType(api);
      }
      TWINS
          .values()
          .forEach(twin -> hints.reflection().registerMethod(twin, ExecutableMode.INVOKE));
    }
  }
}
