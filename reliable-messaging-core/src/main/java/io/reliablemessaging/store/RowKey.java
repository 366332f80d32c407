package io.reliablemessaging.store;

import org.jspecify.annotations.Nullable;

/** What finds one row of the message table again. */
public interface RowKey {

  long id();

  /** The row's physical address where the dialect uses one. Any update makes it stale. */
  @Nullable String locator();

  /** A key and nothing else. */
  record Bare(long id, @Nullable String locator) implements RowKey {}
}
