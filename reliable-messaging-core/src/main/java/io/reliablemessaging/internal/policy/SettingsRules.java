package io.reliablemessaging.internal.policy;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;

/** The range of each setting. {@link QueueRules} checks them against each other. */
public final class SettingsRules {

  private static final Pattern CONCURRENCY =
      Pattern.compile("(?:([1-9]\\d{0,4})-)?([1-9]\\d{0,4})");
  private static final Pattern PREFETCH = Pattern.compile("(?i)auto|\\d{1,6}");
  private static final Pattern PACKAGE =
      Pattern.compile("\\p{javaJavaIdentifierPart}+(\\.\\p{javaJavaIdentifierPart}+)*");

  /** PostgreSQL sends a row of less than 1 GB, in which each byte may be spelled as two. */
  private static final DataSize LARGEST_MESSAGE = DataSize.ofMegabytes(500);

  /** Databases and drivers take their time limits as an int of milliseconds. */
  private static final long TIME_LIMIT_DAYS = 7;

  /** Background work may wait twenty times its interval, which must fit a long of nanoseconds. */
  private static final long INTERVAL_DAYS = 3650;

  /** A twentieth of {@link #INTERVAL_DAYS}: some background work runs every twenty polls. */
  private static final long POLL_DAYS = 180;

  private static final int MOST_CONNECTIONS = 10_000;

  /** The wait between two claims, the inverse of the rate, must fit a long of microseconds. */
  private static final double LEAST_RATE = 1e-9;

  private SettingsRules() {}

  public static void check(ReliableMessagingSettings settings) {
    checkNode(settings);
    Checks defaults = new Checks("rm.defaults");
    checkValues(defaults, settings.getDefaults());
    defaults.require(
        "kind",
        settings.getDefaults().getKind(),
        kind -> kind != QueueKind.DEAD_LETTER,
        "another kind, or nothing could be sent");
    checkEntries("rm.queues", settings.getQueues());
    checkEntries("rm.topics", settings.getTopics());
    new QueueRules(settings).check();
    ScheduleRules.check(settings);
  }

  private static void checkNode(ReliableMessagingSettings settings) {
    Checks checks = new Checks("rm");
    checks.systemName("system-name", settings.getSystemName());
    for (String name : settings.getTrustedPackages()) {
      checks.require(
          "trusted-packages",
          name,
          PACKAGE.asMatchPredicate(),
          "names such as com.example, which cover their subpackages");
    }
    ReliableMessagingSettings.Store store = settings.getStore();
    checks.require(
        "store.directory", store.getDirectory(), path -> !path.toString().isBlank(), "a directory");
    checks.limit("store.max-bytes", store.getMaxBytes().toBytes());
    checks.range("store.max-connections", store.getMaxConnections(), 2, MOST_CONNECTIONS);
    checks.time("store.statement-timeout", store.getStatementTimeout(), 1, TIME_LIMIT_DAYS);
    checks.time("store.lease", store.getLease(), 100, TIME_LIMIT_DAYS);
    checks.time("store.poll-interval", store.getPollInterval(), 1, POLL_DAYS);
    checks.time("sweeper.interval", settings.getSweeper().getInterval(), 1, INTERVAL_DAYS);
    ReliableMessagingSettings.Producer producer = settings.getProducer();
    checks.range("producer.pool-size", producer.getPoolSize(), 1, MOST_CONNECTIONS);
    checks.require(
        "producer.window-size",
        producer.getWindowSize(),
        size -> size.toBytes() > 0,
        "more than 0");
    checks.require(
        "producer.max-message-size",
        producer.getMaxMessageSize(),
        size -> size.toBytes() > 0 && size.compareTo(LARGEST_MESSAGE) <= 0,
        "more than 0 and at most " + LARGEST_MESSAGE.toMegabytes() + "MB");
    settings.getTransfer().getTokens().forEach(token -> checks.token("transfer.tokens", token));
  }

  private static void checkEntries(String map, Map<String, QueueSettings> entries) {
    entries.forEach(
        (name, queue) -> {
          Checks.queueName(map, name);
          checkValues(new Checks(Setting.keyOf(map, name)), queue);
        });
  }

  private static void checkValues(Checks checks, QueueSettings queue) {
    checks.require(
        "kind",
        queue.getKind(),
        kind -> kind != QueueKind.SUBSCRIPTION && kind != QueueKind.TEMPORARY,
        "local, transfer, relay, shared-receive, shared-send or dead-letter");
    checks.time("retention", queue.getRetention(), 0);
    checks.require(
        "concurrency",
        queue.getConcurrency(),
        SettingsRules::isConcurrency,
        "a number of threads such as 8, or a range such as 2-8");
    checks.require(
        "prefetch",
        queue.getPrefetch(),
        PREFETCH.asMatchPredicate(),
        "auto or a number from 0 to 999999");
    checks.range("batch-size", queue.getBatchSize(), 1, 1_000_000);
    checks.time("processing-timeout", queue.getProcessingTimeout(), 1);
    checks.limit("max-in-flight", queue.getMaxInFlight());
    checkRate(checks, "rate-limit", queue.getRateLimit());
    checks.limit("per-tenant.max-in-flight", queue.getPerTenant().getMaxInFlight());
    checkRate(checks, "per-tenant.rate-limit", queue.getPerTenant().getRateLimit());
    checks.limit("max-messages", queue.getMaxMessages());
    DataSize maxBytes = queue.getMaxBytes();
    checks.limit("max-bytes", maxBytes == null ? null : maxBytes.toBytes());
    checks.time("full-timeout", queue.getFullTimeout(), 0);
    checks.time("time-to-live", queue.getTimeToLive(), 0);
    checks.require(
        "time-to-live",
        queue.getTimeToLive(),
        time -> time.isZero() || time.toMillis() > 0,
        "at least 1ms, or to 0s for no expiry");
    checks.require("max-deliveries", queue.getMaxDeliveries(), count -> count >= 1, "1 or more");
    checks.range("retry.immediate", queue.getRetry().getImmediate(), 0, 1000);
    checks.require(
        "retry.jitter", queue.getRetry().getJitter(), share -> share >= 0 && share <= 1, "0 to 1");
    checks.time("retry.give-up-after", queue.getRetry().getGiveUpAfter(), 0);
    checks.time("retry.delay", queue.getRetry().getDelay(), 0);
    checks.require(
        "retry.multiplier",
        queue.getRetry().getMultiplier(),
        factor -> factor >= 1 && Double.isFinite(factor),
        "1 or more");
    checks.time("retry.max-delay", queue.getRetry().getMaxDelay(), 0);
    Checks.queueName(checks.of("dead-letter-queue"), queue.getDeadLetterQueue());
    checks.time("deduplication-window", queue.getDeduplicationWindow(), 0);
    checks.token("target.token", queue.getTarget().getToken());
    checks.systemName("target.system", queue.getTarget().getSystem());
    Checks.queueName(checks.of("target.queue"), queue.getTarget().getQueue());
  }

  private static void checkRate(Checks checks, String key, @Nullable Double rate) {
    checks.limit(key, rate);
    checks.require(key, rate, value -> value < 0 || value >= LEAST_RATE, "at least " + LEAST_RATE);
  }

  private static boolean isConcurrency(String text) {
    Matcher range = CONCURRENCY.matcher(text);
    return range.matches()
        && (range.group(1) == null
            || Integer.parseInt(range.group(1)) <= Integer.parseInt(range.group(2)));
  }
}
