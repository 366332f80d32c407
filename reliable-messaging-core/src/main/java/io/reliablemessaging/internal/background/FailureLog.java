package io.reliablemessaging.internal.background;

import io.reliablemessaging.internal.policy.Texts;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;

/**
 * Logs the failures of one piece of application code: each kind's trace once, and after that how
 * often it has come. Failures are of one kind if the same classes were thrown from the same place,
 * whatever their messages say. Thread-safe.
 */
public final class FailureLog {

  private static final int MAX_KINDS = 64;
  private static final int MAX_CAUSES = 32;
  private static final int FRAMES = 12;
  private static final int MAX_TEXT = 500;

  private record Kind(Class<?> thrown, Class<?> root, List<StackTraceElement> place) {}

  private static final class Tally {
    long count;
    long nextMilestone = 1;
    long reportedAt;
  }

  private final Log log;
  private final String subject;
  private final Clock clock;
  private final Map<Kind, Tally> tallies = new HashMap<>();

  /** Counts the kinds for which there is no room. */
  private final Tally others = new Tally();

  public FailureLog(Log log, String subject, Clock clock) {
    this.clock = clock;
    this.log = log;
    this.subject = subject;
  }

  /** Never throws, since the caller has yet to settle a message. */
  public void failed(Throwable thrown) {
    long count = countIfDue(thrown);
    if (count == 1) {
      try {
        log.warn(
            subject + " failed. Repeats of this failure are counted, without a trace.", thrown);
      } catch (RuntimeException unprintable) {
        log.warn(subject + " failed: " + line(thrown));
      }
    } else if (count > 1) {
      log.warn("%s has failed %d times like this: %s".formatted(subject, count, line(thrown)));
    }
  }

  /** For an exception that is a request, and no fault. */
  public void retried(Throwable request) {
    long count = countIfDue(request);
    if (count > 0) {
      String times = count == 1 ? "" : " " + count + " times";
      log.info("%s has asked for a retry%s: %s".formatted(subject, times, line(request)));
    }
  }

  /** Returns the count at 1, 10, 100 and so on and every ten seconds, and otherwise 0. */
  private synchronized long countIfDue(Throwable thrown) {
    long now = clock.nanos();
    tallies.values().removeIf(tally -> now - tally.reportedAt > Tuning.FAILURE_FORGET_NANOS);
    Kind kind = kindOf(thrown);
    Tally tally =
        tallies.size() < MAX_KINDS
            ? tallies.computeIfAbsent(kind, unused -> new Tally())
            : tallies.getOrDefault(kind, others);
    if (++tally.count == tally.nextMilestone) {
      tally.nextMilestone *= 10;
    } else if (now - tally.reportedAt < Tuning.FAILURE_REPORT_NANOS) {
      return 0;
    }
    tally.reportedAt = now;
    return tally.count;
  }

  private static Kind kindOf(Throwable thrown) {
    Throwable root = root(thrown);
    // The frames of reflection change once the JVM has optimized the call.
    return new Kind(
        thrown.getClass(),
        root.getClass(),
        Arrays.stream(root.getStackTrace())
            .limit(FRAMES)
            .takeWhile(frame -> !frame.getClassName().startsWith("jdk.internal.reflect."))
            .toList());
  }

  /** The innermost cause. */
  public static Throwable root(Throwable thrown) {
    return causes(thrown).reduce(thrown, (outer, inner) -> inner);
  }

  /** An exception and its causes, of which there may be a circle. */
  public static Stream<Throwable> causes(Throwable thrown) {
    return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
  }

  private static String line(Throwable thrown) {
    Throwable root = root(thrown);
    String cause = root == thrown ? "" : "; caused by " + text(root, MAX_TEXT / 2);
    return (text(thrown, MAX_TEXT - cause.length()) + cause).replaceAll("\\p{Cntrl}", " ");
  }

  /** An exception's class and message, even if its {@code getMessage()} throws. */
  public static String text(Throwable thrown, int maxLength) {
    try {
      return Texts.cut(thrown.toString(), maxLength);
    } catch (RuntimeException unprintable) {
      return thrown.getClass().getName();
    }
  }
}
