package io.reliablemessaging.internal.admin;

import java.util.List;
import org.springframework.dao.DataAccessResourceFailureException;

/** Names the shards that a call has not reached. Its message holds no text of a driver's. */
public final class ShardDownException extends DataAccessResourceFailureException {

  private static final long serialVersionUID = 1L;

  ShardDownException(String message) {
    super(message);
  }

  static ShardDownException of(List<String> shards) {
    return new ShardDownException("These shards are down: " + String.join(", ", shards) + ".");
  }
}
