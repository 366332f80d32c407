package io.reliablemessaging.benchmark.workload;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.task.Task;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import java.time.Duration;
import java.time.Instant;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

/** db-scheduler on PostgreSQL. An execution is removed in the transaction that ships its order. */
final class SchedulerCourier implements Courier, AutoCloseable {
  /** Priorities are off, so their index is left out. */
  private static final String SCHEMA =
      """
      CREATE TABLE IF NOT EXISTS scheduled_tasks (
        task_name text, task_instance text, task_data bytea, execution_time timestamptz NOT NULL,
        picked boolean NOT NULL, picked_by text, last_success timestamptz, last_failure timestamptz,
        consecutive_failures integer, last_heartbeat timestamptz, version bigint NOT NULL,
        priority smallint, PRIMARY KEY (task_name, task_instance));
      CREATE INDEX IF NOT EXISTS tasks_due ON scheduled_tasks (execution_time);
      CREATE INDEX IF NOT EXISTS tasks_alive ON scheduled_tasks (last_heartbeat)
      """;

  private final JdbcTemplate jdbc;
  private final Task<String> task;
  private final Scheduler scheduler;

  SchedulerCourier(
      DataSource pool, JdbcTemplate jdbc, TransactionTemplate transactions, Shipping shipping) {
    this.jdbc = jdbc;
    jdbc.execute(SCHEMA);
    task =
        Tasks.custom("ship", String.class)
            .execute(
                (order, context) ->
                    (completion, execution) ->
                        transactions.executeWithoutResult(
                            status -> {
                              shipping.ship(order.getData());
                              execution.remove();
                            }));
    scheduler =
        Scheduler.create(new TransactionAwareDataSourceProxy(pool), task)
            .threads(THREADS)
            .pollUsingLockAndFetch(4, 20)
            .pollingInterval(Duration.ofMillis(50))
            .build();
    scheduler.start();
  }

  @Override
  public void send(String body) {
    scheduler.schedule(task.instance(Integer.toString(Ledger.number(body)), body), Instant.now());
  }

  @Override
  public void awaitEmpty() {
    Rows.awaitCount(jdbc, "scheduled_tasks", 0);
  }

  @Override
  public void close() {
    scheduler.stop();
  }
}
