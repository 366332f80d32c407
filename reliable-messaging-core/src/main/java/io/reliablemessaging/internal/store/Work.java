package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Operations of this package's tables, run on one connection. */
@FunctionalInterface
public interface Work<T extends @Nullable Object> {

  T run(Sql sql) throws SQLException;
}
