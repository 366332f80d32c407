package io.reliablemessaging.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.ManualClock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.store.jdbc.Servers;
import io.reliablemessaging.internal.store.sqlite.EmbeddedStore;
import io.reliablemessaging.testing.TestDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

/** One store with no node on it, a clock that the tests move, and a new queue for each test. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class StoreFixture {

  protected static final long NODE = 1;
  protected static final Outcome REJECT =
      new Outcome(Outcome.Kind.DEAD_LETTER, true, "no", 0, DeadReason.REJECTED, 0);

  protected final ManualClock clock = new ManualClock();
  protected DurableStore durable;
  protected MessageStore store;
  protected QueueEntry queue;
  protected Claimer claimer;

  private final Scheduler scheduler = new Scheduler(clock);
  private int queues;

  protected abstract TestDatabase database();

  /** Null for the embedded store. */
  protected DataSource dataSource() {
    return database().storeDataSource();
  }

  /** The store under test. */
  protected MessageStore messages() {
    return durable.messages();
  }

  @BeforeAll
  protected void open() {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(database().directory());
    DataSource source = dataSource();
    durable =
        source == null
            ? EmbeddedStore.open(settings, clock)
            : Servers.open(source, settings, scheduler);
  }

  @AfterAll
  protected void close() {
    durable.close();
    scheduler.close();
  }

  @BeforeEach
  protected void newQueue() {
    store = messages();
    configure(settings -> {});
  }

  /** Changes to a new queue with these settings. */
  protected void configure(Consumer<QueueSettings> customizer) {
    String name = "q" + ++queues;
    var settings = new ReliableMessagingSettings();
    settings.queue(name).setPersistent(store.isDurable());
    customizer.accept(settings.queue(name));
    queue =
        new QueueEntry(
            QueueDefinition.of(name, 0, null), new QueuePolicies(settings).resolve(name, Map.of()));
    claimer = store.claimer(queue, null);
  }

  protected void pass(long millis) {
    clock.advance(Duration.ofMillis(millis));
  }

  protected Draft draft(String text) {
    return new Draft(text);
  }

  protected Batch.Appended append(Draft... drafts) {
    return commit(Stream.of(drafts), 0, false);
  }

  protected void append(String... texts) {
    commit(Stream.of(texts).map(Draft::new), 0, false);
  }

  protected void appendTogether(List<String> texts) {
    commit(texts.stream().map(Draft::new), 0, true);
  }

  protected void appendTogether(Draft... drafts) {
    commit(Stream.of(drafts), 0, true);
  }

  protected Batch.Appended offer(int room, String... texts) {
    return commit(Stream.of(texts).map(Draft::new), room, false);
  }

  protected List<Claim> offerTogether(Draft... drafts) {
    return commit(Stream.of(drafts), drafts.length, true).handedOver();
  }

  private Batch.Appended commit(Stream<Draft> drafts, int offered, boolean together) {
    List<NewMessage> messages = drafts.map(Draft::build).toList();
    var append = new Batch.Append(queue, messages, offered, offered > 0 ? claimer : null, together);
    return store.commit(new Batch(List.of(append), List.of(), NODE)).get(0);
  }

  protected List<Claim> claim(int limit) {
    return claim(claimer, NODE, limit).claims();
  }

  protected static Claimer.Result claim(Claimer from, long node, int limit) {
    return from.claim(request(node, limit, 1 << 20, true, Set.of()));
  }

  protected List<Claim> claimBytes(long bytes) {
    return claimer.claim(request(NODE, 100, bytes, false, Set.of())).claims();
  }

  protected List<Claim> afterGroup(long group) {
    return claimer.claim(request(NODE, 100, 1 << 20, true, Set.of(group))).claims();
  }

  /** Claims until the store says that there is no more. */
  protected static List<Claim> drain(Claimer from) {
    List<Claim> claims = new ArrayList<>();
    for (boolean due = true, more = true; more; due = false) {
      Claimer.Result result = from.claim(request(NODE, 50, 1 << 20, due, Set.of()));
      claims.addAll(result.claims());
      more = result.more();
    }
    return claims;
  }

  private static Claimer.Request request(
      long node, int limit, long bytes, boolean due, Set<Long> groups) {
    return new Claimer.Request(
        node, limit, bytes, due ? 0 : Times.NEVER, groups, 0, Map.of(), true, new Semaphore(1));
  }

  protected Claimer selecting(long correlationKey, Predicate<String> wanted) {
    return store.claimer(
        queue,
        new Claimer.Matcher() {
          @Override
          public long correlationKey() {
            return correlationKey;
          }

          @Override
          public boolean matches(StoredMessage message, byte[] data) {
            return wanted.test(new String(data, UTF_8));
          }
        });
  }

  protected List<Claim> settle(Outcome outcome, List<Claim> claims) {
    return store.settle(List.of(new Settlement(claims, outcome, false)));
  }

  protected Outcome retryIn(long millis) {
    return new Outcome(Outcome.Kind.RETRY, true, null, store.now() + millis, null, 0);
  }

  protected int apply(Inspection.Action action, List<StoredMessage> messages) {
    return store.inspection().apply(action, queue, messages);
  }

  protected static List<String> numbers(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toList();
  }

  protected static List<String> texts(List<Claim> claims) {
    return claims.stream().map(claim -> new String(claim.data(), UTF_8)).toList();
  }

  protected Counts.Undelivered undelivered() {
    return store.count(all -> all.undelivered(queue.id(), store.now(), 1000));
  }

  /** Pending, delayed and in flight. */
  protected List<Long> counts() {
    Counts.Undelivered all = undelivered();
    return List.of(all.pending(), all.delayed(), all.inFlight());
  }

  protected List<StoredMessage> browse(State state) {
    var scan = new Scan(List.of(new Scan.Range(queue, store.inspection(), state)), true);
    List<StoredMessage> messages = new ArrayList<>();
    scan.pages(7).forEach(page -> messages.addAll(page.messages()));
    return messages;
  }

  /** Those of this test's queue. */
  protected List<StoredMessage> deadLetters() {
    Inspection inspection = durable.messages().inspection();
    return inspection.page(Keys.of("DLQ"), State.READY, Inspection.Position.FIRST, 100, 0).stream()
        .filter(one -> one.history().originQueueId() == queue.id())
        .map(StoredMessage.class::cast)
        .toList();
  }

  /** A message to append, whose data is its text. */
  protected final class Draft {

    private final String text;
    private int priority = 4;
    private long delay;
    private long timeToLive;
    private long group;
    private long correlation;
    private Keys.WideKey dedup;
    private Keys.WideKey key;
    private long tenant;

    private Draft(String text) {
      this.text = text;
    }

    public Draft priority(int value) {
      priority = value;
      return this;
    }

    public Draft delay(long millis) {
      delay = millis;
      return this;
    }

    public Draft timeToLive(long millis) {
      timeToLive = millis;
      return this;
    }

    public Draft group(long key) {
      group = key;
      return this;
    }

    public Draft correlation(long key) {
      correlation = key;
      return this;
    }

    public Draft dedup(String id) {
      dedup = Keys.wide(queue.id(), id);
      return this;
    }

    public Draft key(String name) {
      key = Keys.wide(queue.id(), name);
      return this;
    }

    public Draft tenant(long number) {
      tenant = number;
      return this;
    }

    public NewMessage build() {
      byte[] data = text.getBytes(UTF_8);
      return new NewMessage(
          null,
          queue.id(),
          priority,
          delay,
          timeToLive,
          group,
          dedup,
          correlation,
          Labels.of(key, Labels.Role.PLAIN, tenant, 0),
          0,
          false,
          false,
          0,
          data);
    }
  }
}
