package io.reliablemessaging.internal.listener;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.FailureLog;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.sending.FlowControl;
import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.listener.DeadLetterException;
import io.reliablemessaging.listener.PostponeException;
import io.reliablemessaging.listener.RetryAfterException;
import jakarta.jms.ResourceAllocationException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Predicate;
import org.apache.commons.logging.LogFactory;
import org.springframework.jms.listener.adapter.ListenerExecutionFailedException;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.util.ErrorHandler;

/** Decides what a listener's exception costs the message. */
final class Failures {

  /** Also what MariaDB, MySQL and H2 report for a deadlock. */
  private static final String SERIALIZATION_FAILURE = "40001";

  private static final String POSTGRESQL_DEADLOCK = "40P01";

  /** Longer than any message lives, and short enough for arithmetic in nanoseconds. */
  private static final Duration LONGEST_DELAY = Duration.ofDays(36_500);

  private Failures() {}

  /**
   * @param stopping whether the container is shutting down, which may be what broke the listener
   */
  static Failure classify(Throwable thrown, boolean stopping) {
    Throwable error = ownException(thrown);
    for (Throwable cause : FailureLog.causes(error).toList()) {
      if (cause instanceof DeadLetterException) {
        return Failure.deadLetter(DeadReason.REJECTED, cause);
      }
      if (cause instanceof RetryAfterException retry) {
        return Failure.retryAfter(bounded(retry.getDelay()), cause);
      }
      if (cause instanceof PostponeException postpone) {
        return Failure.postponed(bounded(postpone.getDelay()));
      }
      if (cause instanceof UnconvertibleMessageException) {
        return Failure.deadLetter(DeadReason.UNREADABLE, cause);
      }
      if (isNoFaultOfTheMessage(cause)) {
        return Failure.uncounted(error);
      }
    }
    return stopping ? Failure.uncounted(error) : Failure.counted(error);
  }

  private static Duration bounded(Duration delay) {
    return delay.compareTo(LONGEST_DELAY) < 0 ? delay : LONGEST_DELAY;
  }

  private static boolean asksForLater(Throwable cause) {
    return cause instanceof RetryAfterException || cause instanceof PostponeException;
  }

  /** Whether the listener has said what is to become of its message. */
  static boolean decidesTheMessage(Throwable thrown) {
    return has(thrown, cause -> cause instanceof DeadLetterException || asksForLater(cause));
  }

  /** Whether the exception or one of its causes passes the test. */
  static boolean has(Throwable thrown, Predicate<Throwable> test) {
    return FailureLog.causes(thrown).anyMatch(test);
  }

  /** For a container without an error handler, which would log every trace. */
  static ErrorHandler logging(String listener, Clock clock) {
    var log = new FailureLog(LogFactory.getLog(Failures.class), "Listener " + listener, clock);
    return thrown -> {
      if (has(thrown, Failures::asksForLater)) {
        log.retried(ownException(thrown));
      } else {
        log.failed(ownException(thrown));
      }
    };
  }

  /** What the listener threw, without the wrapper that Spring's error handlers expect. */
  static Throwable ownException(Throwable thrown) {
    Throwable cause = thrown.getCause();
    return thrown instanceof ListenerExecutionFailedException && cause != null ? cause : thrown;
  }

  private static boolean isNoFaultOfTheMessage(Throwable cause) {
    if (cause instanceof SQLException sql) {
      String state = sql.getSQLState();
      return SERIALIZATION_FAILURE.equals(state) || POSTGRESQL_DEADLOCK.equals(state);
    }
    if (cause instanceof ResourceAllocationException full) {
      return !FlowControl.NEVER_FITS.equals(full.getErrorCode());
    }
    return cause instanceof ClaimLostException || cause instanceof CannotCreateTransactionException;
  }
}
