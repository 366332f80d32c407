package io.reliablemessaging.internal.engine;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** Notes each prepared statement that runs. */
final class CountedStatements extends DelegatingDataSource {

  private record Run(Thread thread, String text) {}

  private interface After {
    Object result(String method, Object[] arguments, Object result);
  }

  private final Queue<Run> runs = new ConcurrentLinkedQueue<>();

  CountedStatements(DataSource target) {
    super(target);
  }

  void clear() {
    runs.clear();
  }

  long containing(String part) {
    return runs.stream().filter(run -> run.text.contains(part)).count();
  }

  long ofThisThread() {
    return runs.stream().filter(run -> run.thread == Thread.currentThread()).count();
  }

  @Override
  public Connection getConnection() throws SQLException {
    return proxy(
        Connection.class,
        super.getConnection(),
        (method, arguments, result) ->
            method.equals("prepareStatement")
                ? noting((PreparedStatement) result, (String) arguments[0])
                : result);
  }

  private PreparedStatement noting(PreparedStatement statement, String text) {
    return proxy(
        PreparedStatement.class,
        statement,
        (method, arguments, result) -> {
          if (method.startsWith("execute")) {
            runs.add(new Run(Thread.currentThread(), text));
          }
          return result;
        });
  }

  private static <T> T proxy(Class<T> type, T target, After after) {
    return type.cast(
        Proxy.newProxyInstance(
            CountedStatements.class.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              try {
                return after.result(method.getName(), arguments, method.invoke(target, arguments));
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }
}
