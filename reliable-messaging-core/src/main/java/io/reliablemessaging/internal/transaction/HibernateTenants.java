package io.reliablemessaging.internal.transaction;

import com.zaxxer.hikari.HikariDataSource;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.util.ClassUtils;

/**
 * The connections that Hibernate's multi-tenancy gives the thread's tenant. Hibernate is not a
 * dependency, so it is called by name.
 */
public final class HibernateTenants extends AbstractDataSource {

  private static final String PROVIDER =
      "org.hibernate.engine.jdbc.connections.spi.MultiTenantConnectionProvider";
  private static final String RESOLVER =
      "org.hibernate.context.spi.CurrentTenantIdentifierResolver";
  private static final String FACTORY = "org.hibernate.engine.spi.SessionFactoryImplementor";

  private static final String SPRINGS_FACTORY =
      "org.springframework.orm.jpa.EntityManagerFactoryInfo";

  private final DataSource bindingKey;
  private final Object provider;
  private final Object resolver;

  /** By tenant, where its last connection came from. */
  private final Map<Object, HikariDataSource> pools = new ConcurrentHashMap<>();

  private HibernateTenants(DataSource bindingKey, Object provider, Object resolver) {
    this.bindingKey = bindingKey;
    this.provider = provider;
    this.resolver = resolver;
  }

  /**
   * Returns null unless the entity manager factory is Hibernate's, is on this DataSource, and has a
   * database or a schema for each tenant.
   */
  public static @Nullable DataSource of(Object entityManagerFactory, DataSource bindingKey) {
    ClassLoader loader = entityManagerFactory.getClass().getClassLoader();
    if (!is(entityManagerFactory, SPRINGS_FACTORY, loader)) {
      return null;
    }
    try {
      if (call(entityManagerFactory, SPRINGS_FACTORY, "getDataSource") != bindingKey) {
        return null;
      }
      Object sessions =
          call(entityManagerFactory, SPRINGS_FACTORY, "getNativeEntityManagerFactory");
      if (sessions == null || !is(sessions, FACTORY, loader)) {
        return null;
      }
      Object resolver = call(sessions, FACTORY, "getCurrentTenantIdentifierResolver");
      Object services = Objects.requireNonNull(call(sessions, FACTORY, "getServiceRegistry"));
      Object provider =
          call(
              services,
              "org.hibernate.service.ServiceRegistry",
              "getService",
              ClassUtils.resolveClassName(PROVIDER, loader));
      return provider == null || resolver == null
          ? null
          : new HibernateTenants(bindingKey, provider, resolver);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private static boolean is(Object object, String type, ClassLoader loader) {
    return ClassUtils.isPresent(type, loader)
        && ClassUtils.resolveClassName(type, loader).isInstance(object);
  }

  private static @Nullable Object call(Object target, String type, String name, Object... values)
      throws SQLException {
    Method method =
        Stream.of(
                ClassUtils.resolveClassName(type, target.getClass().getClassLoader()).getMethods())
            .filter(one -> one.getName().equals(name) && one.getParameterCount() == values.length)
            .findFirst()
            .orElseThrow();
    try {
      return method.invoke(target, values);
    } catch (ReflectiveOperationException e) {
      if (e.getCause() instanceof SQLException failure) {
        throw failure;
      }
      throw new SQLException("Hibernate's %s failed: %s".formatted(name, e.getCause()), e);
    }
  }

  /** Spring binds the connection of a tenant's transaction to this, whichever pool it is from. */
  public DataSource bindingKey() {
    return bindingKey;
  }

  private Object tenant() throws SQLException {
    Object tenant = call(resolver, RESOLVER, "resolveCurrentTenantIdentifier");
    if (tenant == null) {
      throw new SQLException(
          "Hibernate's CurrentTenantIdentifierResolver names no tenant inside QueueShards.runIn");
    }
    return tenant;
  }

  /** Closing it hands it to the provider, which may have to switch its schema back. */
  @Override
  @SuppressWarnings("ReferenceEquality")
  public Connection getConnection() throws SQLException {
    Object tenant = tenant();
    var lent =
        (Connection) Objects.requireNonNull(call(provider, PROVIDER, "getConnection", tenant));
    pools.compute(tenant, (key, before) -> poolOf(lent));
    InvocationHandler handler =
        (proxy, method, values) -> {
          if (method.getName().equals("equals")) {
            return proxy == values[0];
          }
          if (method.getName().equals("close")) {
            try (lent) {
              return call(provider, PROVIDER, "releaseConnection", tenant, lent);
            }
          }
          return AopUtils.invokeJoinpointUsingReflection(lent, method, values);
        };
    Class<?>[] types = {Connection.class};
    return (Connection) Proxy.newProxyInstance(getClass().getClassLoader(), types, handler);
  }

  /** Neither Hibernate nor HikariCP has a public way to tell. */
  private static @Nullable HikariDataSource poolOf(Connection connection) {
    try {
      return new DirectFieldAccessor(connection).getPropertyValue("poolEntry.hikariPool.config")
              instanceof HikariDataSource pool
          ? pool
          : null;
    } catch (RuntimeException anotherPool) {
      return null;
    }
  }

  @Override
  public Connection getConnection(String username, String password) throws SQLException {
    throw new SQLFeatureNotSupportedException();
  }

  @Override
  public boolean isWrapperFor(Class<?> type) throws SQLException {
    return type.isInstance(pools.get(tenant())) || super.isWrapperFor(type);
  }

  @Override
  public <T> T unwrap(Class<T> type) throws SQLException {
    HikariDataSource pool = pools.get(tenant());
    return type.isInstance(pool) ? type.cast(pool) : super.unwrap(type);
  }
}
