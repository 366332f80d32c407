package io.reliablemessaging.internal.admin;

import io.reliablemessaging.BulkAction;
import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.DryRun;
import io.reliablemessaging.ErrorGroup;
import io.reliablemessaging.Matches;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueDetail;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueOverview;
import io.reliablemessaging.ShardStatus;
import io.reliablemessaging.Tenants;
import io.reliablemessaging.UnknownQueueException;
import io.reliablemessaging.internal.engine.ShardSet;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/**
 * The {@link QueueAdmin} of a node with shards. Reads add up those that are up; actions go to all.
 */
public final class ShardedAdmin implements QueueAdmin {

  /** Health checks and dashboards wait no longer than this for one shard. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** The {@code upTo} of a dry run that found nothing. */
  private static final String NOTHING = "none";

  private final ShardSet shards;
  private final ShardCalls calls;

  /** A shard's own {@code next} or {@code upTo}, which is null for its first page. */
  private record Token(String shard, @Nullable String own) {

    static Token parse(String text, String parameter) {
      String[] parts = text.split("\\.", 2);
      try {
        return new Token(
            new String(Base64.getUrlDecoder().decode(parts[0]), StandardCharsets.UTF_8),
            parts[1].isEmpty() ? null : parts[1]);
      } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
        throw new IllegalArgumentException(
            "'%s' is not from a call on all shards. Pass it back unchanged, with the same 'shard'."
                .formatted(parameter),
            e);
      }
    }

    String text() {
      return Base64.getUrlEncoder()
              .withoutPadding()
              .encodeToString(shard.getBytes(StandardCharsets.UTF_8))
          + "."
          + Objects.toString(own, "");
    }
  }

  public ShardedAdmin(ShardSet shards) {
    this.shards = shards;
    this.calls = new ShardCalls(shards);
    // Each reports on this node from the start, whether or not anyone asks it.
    shards.follow(StoreAdmin::of);
  }

  @Override
  public List<ShardStatus> shards() {
    return shards.statuses();
  }

  @Override
  public QueueAdmin shard(String name) {
    QueueAdmin admin = calls.admin(name);
    if (admin != null) {
      return admin;
    }
    ShardStatus status =
        shards().stream()
            .filter(one -> one.name().equals(name))
            .findAny()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "There is no shard '%s'. Choose one that the overview lists."
                            .formatted(name)));
    throw new ShardDownException("Shard '%s' is down. %s".formatted(name, status.error()));
  }

  @Override
  public QueueOverview overview() {
    return Sums.overview(
        calls.in(calls.names(), PATIENCE_NANOS, (shard, admin) -> admin.overview()).some());
  }

  @Override
  public QueueDetail describe(String queue) {
    List<QueueDetail> all =
        calls.in(calls.names(), PATIENCE_NANOS, (shard, admin) -> admin.describe(queue)).some();
    if (all.isEmpty()) {
      throw new UnknownQueueException(queue);
    }
    return Sums.detail(all);
  }

  @Override
  public Diagnosis diagnose() {
    ShardCalls.Answers<Diagnosis> answers =
        calls.in(calls.names(), PATIENCE_NANOS, (shard, admin) -> admin.diagnose());
    answers.requireAny();
    Map<String, String> down = new TreeMap<>();
    answers.missed().forEach(shard -> down.put(shard, "The log has the cause."));
    shards()
        .forEach(
            status ->
                down.computeIfPresent(
                    status.name(), (name, why) -> Objects.requireNonNullElse(status.error(), why)));
    return Sums.diagnosis(answers.values(), down);
  }

  /** Goes shard by shard. */
  @Override
  public MessagePage messages(
      String queue, MessageFilter filter, @Nullable String after, int limit) {
    Token from = after == null ? new Token("", null) : Token.parse(after, "after");
    Map<String, MessageFilter> filters = filters(filter);
    List<MessagePage.Entry> found = new ArrayList<>();
    boolean known = after != null;
    List<String> down = new ArrayList<>();
    for (String shard :
        filters.keySet().stream().filter(name -> name.compareTo(from.shard) >= 0).toList()) {
      if (known && found.size() == limit) {
        return new MessagePage(found, new Token(shard, null).text());
      }
      try {
        MessagePage page =
            shard(shard)
                .messages(
                    queue,
                    filters.getOrDefault(shard, filter),
                    shard.equals(from.shard) ? from.own : null,
                    limit - found.size());
        known = true;
        found.addAll(page.messages());
        if (page.next() != null) {
          return new MessagePage(found, new Token(shard, page.next()).text());
        }
      } catch (UnknownQueueException notInThisShard) {
        // Another may have it.
      } catch (DataAccessException e) {
        down.add(shard);
      }
    }
    if (!known && filter.upTo() == null) {
      throw down.isEmpty() ? new UnknownQueueException(queue) : ShardDownException.of(down);
    }
    return new MessagePage(found, null);
  }

  @Override
  public Matches find(String text) {
    return Sums.matches(calls.inAll(admin -> admin.find(text)), MessagePage.Entry::sentAt);
  }

  @Override
  public Matches schedules(@Nullable String queue) {
    return Sums.matches(calls.inAll(admin -> admin.schedules(queue)), MessagePage.Entry::dueAt);
  }

  @Override
  public Matches fanOuts(@Nullable String queue) {
    return Sums.matches(calls.inAll(admin -> admin.fanOuts(queue)), MessagePage.Entry::sentAt);
  }

  @Override
  public Tenants tenants(String queue) {
    return Sums.tenants(calls.inAll(admin -> admin.tenants(queue)).some());
  }

  @Override
  public List<ErrorGroup> errors(String queue) {
    return Sums.errors(calls.inAll(admin -> admin.errors(queue)).some());
  }

  @Override
  public void pause(String queue, QueueFlow what) {
    inAll(admin -> admin.pause(queue, what));
  }

  @Override
  public void pause(String queue, QueueFlow what, Duration time) {
    inAll(admin -> admin.pause(queue, what, time));
  }

  @Override
  public void resume(String queue, QueueFlow what) {
    inAll(admin -> admin.resume(queue, what));
  }

  private void inAll(Consumer<QueueAdmin> action) {
    act(
        MessageFilter.all(),
        (admin, own) -> {
          action.accept(admin);
          return 0L;
        });
  }

  @Override
  public long redrive(String queue, MessageFilter filter) {
    return act(filter, (admin, own) -> admin.redrive(queue, own));
  }

  @Override
  public long replay(String queue, MessageFilter filter) {
    return act(filter, (admin, own) -> admin.replay(queue, own));
  }

  @Override
  public long release(String queue, MessageFilter filter) {
    return act(filter, (admin, own) -> admin.release(queue, own));
  }

  @Override
  public long purge(String queue, MessageFilter filter) {
    return act(filter, (admin, own) -> admin.purge(queue, own));
  }

  @Override
  public long move(String queue, MessageFilter filter, String to) {
    return act(filter, (admin, own) -> toward(admin, queue, to, () -> admin.move(queue, own, to)));
  }

  private static <T> T toward(QueueAdmin admin, String queue, String to, Supplier<T> move) {
    try {
      return move.get();
    } catch (UnknownQueueException e) {
      // Only a shard that lacks the source may be passed over, and this throws if it does.
      admin.describe(queue);
      throw new IllegalStateException(
          "A shard has no queue '%s' to move to. Declare it under rm.queues.".formatted(to), e);
    }
  }

  @Override
  public long sweep(String queue) {
    return act(MessageFilter.all(), (admin, own) -> admin.sweep(queue));
  }

  @Override
  public long delete(String queue, boolean force) {
    return act(MessageFilter.all(), (admin, own) -> admin.delete(queue, force));
  }

  /** Shards that are down count nothing, and its {@code upTo} then keeps the action from them. */
  @Override
  public DryRun dryRun(BulkAction action, String queue, MessageFilter filter) {
    return count(filter, (admin, own) -> admin.dryRun(action, queue, own));
  }

  @Override
  public DryRun dryRunMove(String queue, MessageFilter filter, String to) {
    // Throws for a queue that no shard has.
    describe(to);
    return count(
        filter, (admin, own) -> toward(admin, queue, to, () -> admin.dryRunMove(queue, own, to)));
  }

  private DryRun count(MessageFilter filter, BiFunction<QueueAdmin, MessageFilter, DryRun> dryRun) {
    ShardCalls.Answers<DryRun> runs = withFilter(filter, dryRun);
    var upTo = new StringJoiner(",").setEmptyValue(NOTHING);
    runs.values()
        .forEach(
            (shard, run) -> {
              if (run.count() > 0) {
                upTo.add(new Token(shard, run.upTo()).text());
              }
            });
    return new DryRun(runs.some().stream().mapToLong(DryRun::count).sum(), upTo.toString());
  }

  private long act(MessageFilter filter, BiFunction<QueueAdmin, MessageFilter, Long> action) {
    return withFilter(filter, action).all().stream().mapToLong(Long::longValue).sum();
  }

  private <T> ShardCalls.Answers<T> withFilter(
      MessageFilter filter, BiFunction<QueueAdmin, MessageFilter, T> call) {
    Map<String, MessageFilter> filters = filters(filter);
    return calls.in(
        filters.keySet(),
        Long.MAX_VALUE,
        (shard, admin) -> call.apply(admin, filters.getOrDefault(shard, filter)));
  }

  /** By shard. After a dry run, only for those in which it found something. */
  private Map<String, MessageFilter> filters(MessageFilter filter) {
    Map<String, MessageFilter> filters = new TreeMap<>();
    String upTo = filter.upTo();
    if (upTo == null) {
      calls.names().forEach(shard -> filters.put(shard, filter));
    } else if (!upTo.equals(NOTHING)) {
      for (String text : upTo.split(",", -1)) {
        Token token = Token.parse(text, "upTo");
        filters.put(token.shard, filter.upTo(Objects.toString(token.own, "")));
      }
    }
    return filters;
  }
}
