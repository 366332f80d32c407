package io.reliablemessaging.internal.admin;

import io.reliablemessaging.Diagnosis.Problem;
import io.reliablemessaging.internal.policy.Words;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;

/** Logs a problem once it has been found twice running, and once when it has cleared. */
final class ProblemLog {

  /** The sweeper, flow control and transfers log their own problems. */
  private static final List<String> TYPES =
      Stream.of(ProblemType.NO_CONSUMER, ProblemType.OLD_SNAPSHOT, ProblemType.POLLING)
          .map(Words::of)
          .toList();

  private final Log log;
  private final Set<String> logged = new HashSet<>();
  private Set<String> before = Set.of();

  ProblemLog(Log log) {
    this.log = log;
  }

  void update(List<Problem> problems) {
    Set<String> now = new HashSet<>();
    for (Problem problem : problems) {
      String subject =
          problem.type() + (problem.queue() == null ? "" : " on queue '" + problem.queue() + "'");
      now.add(subject);
      if (TYPES.contains(problem.type()) && before.contains(subject) && logged.add(subject)) {
        log.warn("Problem " + subject + ": " + problem.description());
      }
    }
    for (String subject : List.copyOf(logged)) {
      if (!now.contains(subject)) {
        logged.remove(subject);
        log.info("Problem " + subject + " has cleared");
      }
    }
    before = now;
  }
}
