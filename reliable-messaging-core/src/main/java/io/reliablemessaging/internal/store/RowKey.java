package io.reliablemessaging.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** What finds one row of the message table again. */
public interface RowKey {

  long id();

  /** The row's physical address where the dialect uses one. Any update makes it stale. */
  @Nullable String locator();

  /** More than one if the row is a {@linkplain Bundles bundle}. */
  default int messages() {
    return 1;
  }

  /** A key and nothing else. */
  record Bare(long id, @Nullable String locator) implements RowKey {

    static Bare read(ResultSet row) throws SQLException {
      return new Bare(row.getLong(1), row.getString(2));
    }
  }
}
