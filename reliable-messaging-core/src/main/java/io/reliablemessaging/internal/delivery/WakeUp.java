package io.reliablemessaging.internal.delivery;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A hint from one node that some queues have messages. With none, it says that the node exists. */
public record WakeUp(long node, List<Long> queueIds) {

  public String payload() {
    return Stream.concat(Stream.of(node), queueIds.stream())
        .map(String::valueOf)
        .collect(Collectors.joining(" "));
  }

  /** Anyone in the database can notify, so what is not a wake-up is null. */
  public static @Nullable WakeUp parse(String payload) {
    try {
      List<Long> numbers = Arrays.stream(payload.split(" ", -1)).map(Long::valueOf).toList();
      return new WakeUp(numbers.get(0), numbers.subList(1, numbers.size()));
    } catch (NumberFormatException e) {
      return null;
    }
  }
}
