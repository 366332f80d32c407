package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.internal.store.rows.Table;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The provider's own connections to one store. */
public interface Connections extends AutoCloseable {

  <T extends @Nullable Object> T use(Table.Mode mode, Function<Sql, T> work);

  /** Why the store refuses sends that it could otherwise run, as of its last transaction. */
  default Diagnosis.@Nullable Problem refusal() {
    return null;
  }

  @Override
  void close();
}
