package io.reliablemessaging.internal.admin;

import io.reliablemessaging.Diagnosis.Problem;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.commons.logging.Log;

/** Logs a problem once it has lasted from one look to the next, and once when it has cleared. */
final class ProblemLog {

  /** The sweeper, flow control and transfers log their own troubles. */
  private static final Set<String> TYPES =
      Set.of(Doctor.NO_CONSUMER, Doctor.OLD_SNAPSHOT, Doctor.POLLING);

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
