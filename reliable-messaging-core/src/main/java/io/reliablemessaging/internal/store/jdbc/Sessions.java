package io.reliablemessaging.internal.store.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.ClassUtils;

/** Looks through pools and wrappers at the database session behind a connection. */
final class Sessions {

  private final Statements statements;
  private final List<Class<?>> driverTypes = new ArrayList<>();

  Sessions(Statements statements) {
    this.statements = statements;
    ClassLoader loader = Sessions.class.getClassLoader();
    for (String name : statements.dialect().driverTypes()) {
      if (ClassUtils.isPresent(name, loader)) {
        driverTypes.add(ClassUtils.resolveClassName(name, loader));
      }
    }
  }

  /** The driver's own connection, or the one given if it does not tell. */
  Connection physical(Connection connection) throws SQLException {
    for (Class<?> type : driverTypes) {
      if (connection.isWrapperFor(type) && connection.unwrap(type) instanceof Connection own) {
        return own;
      }
    }
    return connection;
  }

  /** Differs between sessions in which the store's qualified table names mean different tables. */
  List<String> identity(Connection connection) throws SQLException {
    return new Sql(new Link(connection), statements).run(Sessions::identity);
  }

  static List<String> identity(Sql sql) {
    List<String> identity = sql.strings("identity");
    return identity.isEmpty()
        ? sql.call(connection -> List.of(connection.getMetaData().getURL()))
        : identity;
  }

  List<String> undo(Connection connection) throws SQLException {
    return new Sql(new Link(connection), statements).run(statements.dialect()::undo);
  }
}
