package io.reliablemessaging.web;

import io.reliablemessaging.QueueShards;
import java.util.Map;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** Leads to the database of the current shard. */
final class Router extends AbstractRoutingDataSource {

  private final QueueShards shards;

  Router(QueueShards shards, Map<Object, Object> databases) {
    this.shards = shards;
    setTargetDataSources(databases);
  }

  @Override
  protected Object determineCurrentLookupKey() {
    return shards.current();
  }
}
