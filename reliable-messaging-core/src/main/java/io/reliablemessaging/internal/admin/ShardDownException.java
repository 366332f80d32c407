package io.reliablemessaging.internal.admin;

import org.springframework.dao.DataAccessResourceFailureException;

/** Names the shards that a call has not reached. Its message holds no text of a driver's. */
public final class ShardDownException extends DataAccessResourceFailureException {

  private static final long serialVersionUID = 1L;

  ShardDownException(String message) {
    super(message);
  }
}
