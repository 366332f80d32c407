package io.reliablemessaging.internal.admin;

import io.reliablemessaging.ErrorGroup;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.StoredMessage;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Groups dead letters by how they failed. */
record ErrorGroups(Engine engine) {

  static final Comparator<ErrorGroup> LARGEST_FIRST =
      Comparator.comparing(ErrorGroup::count)
          .reversed()
          .thenComparing(ErrorGroup::error)
          .thenComparing(ErrorGroup::reason);

  private static final int NAMED_GROUPS = 500;

  /** Bounds the memory that errors which are all different take. */
  private static final int COUNTED_GROUPS = 20_000;

  private static final int LONGEST_ERROR = 200;

  private static final String STATUS = "[1-5]\\d\\d(?![\\w-]|\\.\\d)";

  /** Every reason phrase of an error status starts with one of these. */
  private static final String PHRASE =
      "Moved|Found|See|Temporary|Permanent|Bad|Unauthorized|Payment|Forbidden|Not|Method|Proxy|Request|Conflict|Gone|Length|Precondition|Payload|Content|URI|Unsupported|Range|Expectation|Misdirected|Unprocessable|Locked|Failed|Too|Upgrade|Unavailable|Internal|Service|Gateway|HTTP|Insufficient";

  /**
   * A number or a UUID, unless the first group takes it for an HTTP status: "status code: 404",
   * "HTTP/1.1 404", "SomeException: [404]", "SomeException: 404 ", "404 Not Found" or "404
   * NOT_FOUND".
   */
  private static final Pattern NUMBERS =
      Pattern.compile(
          "((?i:\\b(?:HTTP(?:/[\\d.]+)?|status(?:[ _]?code)?|(?:response|error|HTTP)[ _]?code|responded with))[\\s:=\"'(\\[]{1,4}%1$s|^[\\w.$]+: \\[?%1$s(?=\\]|:| :| on |$)|\\b%1$s (?=(?:%2$s|%3$s)(?:\\b|_)))|\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}|\\d+"
              .formatted(STATUS, PHRASE, PHRASE.toUpperCase(Locale.ROOT)));

  private record Key(String reason, String error) {

    static Key of(StoredMessage stored) {
      return new Key(reasonOf(stored), general(stored.history().lastError()));
    }

    Key other() {
      return new Key(reason, ErrorGroup.OTHER);
    }
  }

  private static String reasonOf(StoredMessage stored) {
    DeadReason reason = stored.history().deadReason();
    return reason == null ? "" : reason.word();
  }

  /** An error's first line, with # for each number that is no HTTP status. */
  static String general(@Nullable String error) {
    String line = error == null ? "" : error.lines().findFirst().orElse("");
    String general = NUMBERS.matcher(line).replaceAll(one -> one.group(1) != null ? "$1" : "#");
    int characters = Math.min(general.codePointCount(0, general.length()), LONGEST_ERROR);
    return general.substring(0, general.offsetByCodePoints(0, characters));
  }

  List<ErrorGroup> of(QueueEntry queue) {
    var deadLetters = MessageFilter.all().in(MessageState.DEAD_LETTER);
    var choice = new Choice(engine, queue, deadLetters, Listings.UNDELIVERED);
    Map<Key, Long> counts = new HashMap<>();
    for (Scan.Page page : choice.scan(Listings.ORDER, false).pages(Scan.PAGE)) {
      for (StoredMessage stored : page.messages()) {
        if (choice.takes(page.range(), stored)) {
          Key key = Key.of(stored);
          boolean fits = counts.size() < COUNTED_GROUPS || counts.containsKey(key);
          counts.merge(fits ? key : key.other(), 1L, Long::sum);
        }
      }
    }
    Map<Key, Long> shown = new HashMap<>();
    for (ErrorGroup group : largestFirst(counts)) {
      var key = new Key(group.reason(), group.error());
      shown.merge(shown.size() < NAMED_GROUPS ? key : key.other(), group.count(), Long::sum);
    }
    return largestFirst(shown);
  }

  private static List<ErrorGroup> largestFirst(Map<Key, Long> counts) {
    return counts.entrySet().stream()
        .map(group -> new ErrorGroup(group.getKey().reason, group.getKey().error, group.getValue()))
        .sorted(LARGEST_FIRST)
        .toList();
  }

  /** Tells whether a message has a filter's reason and error. */
  Predicate<StoredMessage> test(QueueEntry queue, MessageFilter filter) {
    String reason = filter.reason();
    String error = filter.error();
    List<String> reasons = Stream.of(DeadReason.values()).map(DeadReason::word).toList();
    if (reason != null && !reasons.contains(reason)) {
      throw new IllegalArgumentException(
          "The reason '%s' is not one of %s.".formatted(reason, reasons));
    }
    Predicate<StoredMessage> hasReason = one -> reason == null || reason.equals(reasonOf(one));
    if (!ErrorGroup.OTHER.equals(error)) {
      return hasReason.and(one -> error == null || error.equals(Key.of(one).error));
    }
    Set<Key> named =
        of(queue).stream()
            .filter(group -> !group.error().equals(ErrorGroup.OTHER))
            .map(group -> new Key(group.reason(), group.error()))
            .collect(Collectors.toSet());
    return hasReason.and(one -> one.history().deadReason() != null && !named.contains(Key.of(one)));
  }
}
