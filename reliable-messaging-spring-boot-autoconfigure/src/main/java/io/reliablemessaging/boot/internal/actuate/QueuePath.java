package io.reliablemessaging.boot.internal.actuate;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The segments of a request after {@code /queues}. A queue's name may span several. */
record QueuePath(List<String> segments) {

  /**
   * Stands for the name in the {@code queue} parameter. Servers and firewalls refuse or rewrite
   * paths with characters such as {@code %} and {@code ;}, which names may hold.
   */
  private static final String PLACEHOLDER = "-";

  /** The path names neither a queue nor anything that can be read of one. */
  static final class Unknown extends RuntimeException {

    private static final long serialVersionUID = 1L;

    Unknown(QueuePath path) {
      super(
          "There is no queue named '%s', and '%s' cannot be read there. Read {name}, {name}/messages or {name}/errors; -/schedules, -/fan-outs or -/tenants with ?queue={name}; or -/find?q=."
              .formatted(String.join("/", path.segments), path.last()));
    }
  }

  boolean startsWith(String segment) {
    return !segments.isEmpty() && segments.get(0).equals(segment);
  }

  boolean isPlaceholder() {
    return segments.equals(List.of(PLACEHOLDER));
  }

  String last() {
    return segments.isEmpty() ? "" : segments.get(segments.size() - 1);
  }

  QueuePath parent() {
    return new QueuePath(segments.subList(0, Math.max(0, segments.size() - 1)));
  }

  boolean endsWith(String resource) {
    return segments.size() > 1 && last().equals(resource);
  }

  String queue(@Nullable String parameter) {
    String name = String.join("/", segments);
    if (parameter == null) {
      return name;
    }
    // Otherwise a rule that grants one queue's path would grant every queue.
    if (!name.equals(PLACEHOLDER)) {
      throw new IllegalArgumentException(
          "With the queue parameter, write '-' for the name in the path.");
    }
    return parameter;
  }
}
