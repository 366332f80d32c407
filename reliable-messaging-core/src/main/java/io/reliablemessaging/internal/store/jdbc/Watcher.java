package io.reliablemessaging.internal.store.jdbc;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Wrapper;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ClassUtils;

/**
 * A proxy for an object of a driver's. It has all that object's interfaces, so casts and {@code
 * unwrap} keep working, and it tells when one of them leads past it.
 */
abstract class Watcher implements InvocationHandler {

  private static final Object[] NO_VALUES = {};

  /** Finding a proxy's class costs more than preparing a cached statement does. */
  private static final ClassValue<Constructor<?>> PROXIES =
      new ClassValue<>() {
        @Override
        protected Constructor<?> computeValue(Class<?> type) {
          Set<Class<?>> interfaces = ClassUtils.getAllInterfacesForClassAsSet(type);
          interfaces.removeIf(one -> !Modifier.isPublic(one.getModifiers()));
          if (Connection.class.isAssignableFrom(type)) {
            interfaces.add(CommitHook.Hooked.class);
          }
          ClassLoader loader = Watcher.class.getClassLoader();
          interfaces.removeIf(one -> !ClassUtils.isVisible(one, loader));
          Class<?> proxy =
              ClassUtils.createCompositeInterface(ClassUtils.toClassArray(interfaces), loader);
          return proxy.getConstructors()[0];
        }
      };

  private final Wrapper target;

  Watcher(Wrapper target) {
    this.target = target;
  }

  static Object proxy(Wrapper target, Watcher watcher) {
    return BeanUtils.instantiateClass(PROXIES.get(target.getClass()), watcher);
  }

  abstract @Nullable Object call(Object proxy, Method method, Object[] values) throws Throwable;

  /** The caller is about to get an object of the driver's that is not watched. */
  abstract void handOut() throws SQLException;

  /** A proxy for an object that the target wraps, or null if there can be none. */
  @Nullable Object watch(@Nullable Object wrapped) {
    return null;
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public final @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given)
      throws Throwable {
    Object[] values = given == null ? NO_VALUES : given;
    Class<?> owner = method.getDeclaringClass();
    if (owner == PreparedStatement.class && !method.getName().startsWith("execute")) {
      // Most calls set a parameter.
      return forward(method, values);
    }
    if (owner == Object.class && method.getName().equals("equals")) {
      return proxy == values[0];
    }
    if (owner == Wrapper.class && values[0] instanceof Class<?> wanted) {
      boolean unwraps = method.getName().equals("unwrap");
      if (wanted.isInstance(proxy)) {
        return unwraps ? proxy : true;
      }
      // The target may be a wrapper around the driver, such as one that traces.
      Object inner = unwraps && wanted.isInterface() ? watch(forward(method, values)) : null;
      if (wanted.isInstance(inner)) {
        return inner;
      }
    }
    boolean standard = owner.getModule() == Wrapper.class.getModule() && owner != Wrapper.class;
    if (!standard
        && owner != CommitHook.Hooked.class
        && method.getReturnType() != void.class
        && !BeanUtils.isSimpleProperty(method.getReturnType())) {
      handOut();
    }
    return call(proxy, method, values);
  }

  final @Nullable Object forward(Method method, Object[] values) throws Throwable {
    // Spares the check of access, which is slow for an object of another class each time.
    method.trySetAccessible();
    try {
      return method.invoke(target, values);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }
}
