package io.reliablemessaging.benchmark;

import com.zaxxer.hikari.HikariDataSource;
import java.net.URI;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** Where a throw-away database is. */
public record Database(String url, String username, @DefaultValue("") String password) {

  /** A new pool, which the caller closes. */
  public HikariDataSource openPool(int size) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    pool.setUsername(username);
    pool.setPassword(password);
    pool.setMaximumPoolSize(size);
    return pool;
  }

  public int port() {
    return URI.create(url.substring("jdbc:".length())).getPort();
  }

  /** The same database, reached through another port. */
  public Database at(int otherPort) {
    return new Database(url.replace(":" + port() + "/", ":" + otherPort + "/"), username, password);
  }

  public boolean isMariaDb() {
    return url.startsWith("jdbc:mariadb:");
  }
}
