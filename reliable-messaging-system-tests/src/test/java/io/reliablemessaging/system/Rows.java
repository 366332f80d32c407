package io.reliablemessaging.system;

import org.springframework.jdbc.core.JdbcTemplate;

/** Writes the application's rows, which {@link Committed} reads, in the current transaction. */
interface Rows {

  void addBatch(Event batch);

  void addEffect(Event attempt);

  record ByJdbc(JdbcTemplate jdbc) implements Rows {

    @Override
    public void addBatch(Event batch) {
      jdbc.update("INSERT INTO batch VALUES (?)", batch.id());
    }

    @Override
    public void addEffect(Event attempt) {
      jdbc.update(
          "INSERT INTO effect VALUES (?, ?, ?)",
          attempt.lane().name(),
          attempt.id(),
          attempt.detail());
    }
  }
}
