package io.reliablemessaging.internal.store;

import io.reliablemessaging.internal.background.Tuning;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Walks messages in pages, without locks, and can be taken up again later. */
public final class Scan {

  public static final int PAGE = 500;

  /** Larger messages are read one by one. */
  public static final int INLINE_BYTES = Tuning.PAGE_BYTES / PAGE;

  /** The messages of one queue in one state. */
  public record Range(QueueEntry queue, Inspection store, State state) {}

  /** Some neighbouring messages of a range. */
  public record Page(Range range, List<? extends StoredMessage> messages) {}

  private final List<Range> ranges;
  private final int inline;
  private int index;
  private Inspection.Position from = Inspection.Position.FIRST;

  public Scan(List<Range> ranges, boolean withData) {
    this.ranges = ranges;
    this.inline = withData ? INLINE_BYTES : 0;
  }

  /** Returns null at the end. */
  public @Nullable Page next(int limit) {
    for (; index < ranges.size(); skipRange()) {
      Range range = ranges.get(index);
      var messages = range.store.page(range.queue.id(), range.state, from, limit, inline);
      if (!messages.isEmpty()) {
        from = messages.get(messages.size() - 1).position().next();
        return new Page(range, messages);
      }
    }
    return null;
  }

  public void skipRange() {
    index++;
    from = Inspection.Position.FIRST;
  }

  /** The remaining pages, each read when it is asked for. */
  public Iterable<Page> pages(int limit) {
    return Stream.iterate(next(limit), Objects::nonNull, last -> next(limit))::iterator;
  }

  /** Where a scan would begin with this message of the current page. */
  public String positionOf(StoredMessage message) {
    return index + "_" + message.position().major() + "_" + message.position().minor();
  }

  public void seek(String position) {
    if (!position.matches("\\d{1,4}_-?\\d{1,19}_\\d{1,19}")) {
      throw new IllegalArgumentException("'after' must be the 'next' of an earlier page.");
    }
    String[] parts = position.split("_", -1);
    index = Integer.parseInt(parts[0]);
    from = new Inspection.Position(Long.parseLong(parts[1]), Long.parseLong(parts[2]));
  }
}
