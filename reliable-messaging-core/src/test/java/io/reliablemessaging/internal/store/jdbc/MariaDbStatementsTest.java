package io.reliablemessaging.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.testing.TestStore;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * MySQL refuses some SQL that MariaDB takes. Having the server prepare each statement finds that in
 * seconds, also in those that a short run never reaches.
 */
class MariaDbStatementsTest {

  private static final Pattern NAME = Pattern.compile("(?m)^-- name: ([\\w.-]+)");

  /** Such a parameter becomes SQL only with its values. Every send and claim runs these. */
  private static final Pattern LIST_OF_ROWS = Pattern.compile("VALUES \\?|\\) IN \\(\\?\\)");

  @Test
  void theServerCanPrepareEveryStatement() throws Exception {
    try (var nodes = new TestNodes(TestStore.MARIADB);
        Connection connection = nodes.database.dataSource().getConnection()) {
      Statements statements = ((Database) RowProbe.table(nodes.start())).statements;
      var jdbc = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
      List<String> names =
          Stream.of(Statements.class, statements.dialect().getClass())
              .map(owner -> Statements.read(new ClassPathResource("statements.sql", owner)))
              .flatMap(file -> NAME.matcher(file).results())
              .map(heading -> heading.group(1))
              .filter(name -> !LIST_OF_ROWS.matcher(statements.get(name).text()).find())
              .toList();
      Map<String, String> refused = new TreeMap<>();
      for (String name : names) {
        try {
          jdbc.update("SET @text = ?", statements.get(name).text());
          jdbc.execute("PREPARE one FROM @text");
        } catch (DataAccessException e) {
          refused.put(name, e.getMostSpecificCause().getMessage());
        }
      }
      assertThat(names).hasSizeGreaterThan(100);
      assertThat(refused).isEmpty();
    }
  }
}
