package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.State;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Lets tests of a store's mechanisms look behind its door. */
public final class RowProbe {

  private RowProbe() {}

  public static Table table(MessageStore store) {
    return ((RowStore) store).table();
  }

  public static Table table(Engine engine) {
    return table(engine.store().messages());
  }

  /** The same durable store, each of whose transactions goes through {@code around}. */
  public static MessageStore around(
      MessageStore store, BiFunction<Rows, Function<Rows, Object>, Object> around) {
    return around(store, Set.of(Table.Mode.TRANSACTION), around);
  }

  /** As {@link #around}, where every other piece of work becomes a transaction too. */
  public static MessageStore aroundAll(
      MessageStore store, BiFunction<Rows, Function<Rows, Object>, Object> around) {
    return around(store, Set.of(Table.Mode.values()), around);
  }

  @SuppressWarnings("unchecked")
  private static MessageStore around(
      MessageStore store,
      Set<Table.Mode> modes,
      BiFunction<Rows, Function<Rows, Object>, Object> around) {
    Table table = table(store);
    InvocationHandler handler =
        (self, method, arguments) -> {
          if (arguments != null && modes.contains(arguments[0])) {
            var work = (Function<Rows, Object>) arguments[1];
            return table.use(Table.Mode.TRANSACTION, rows -> around.apply(rows, work));
          }
          return method.invoke(table, arguments);
        };
    Table proxy = proxy(Table.class, handler);
    return new RowStore(proxy, proxy, ((RowStore) store).clock(), Duration.ofSeconds(1));
  }

  /** What work on a table has cost. */
  public static final class Cost {
    public long calls;
    public long rowsRead;
  }

  /** The same store, which adds up the calls on its rows, gates and counts. */
  @SuppressWarnings("unchecked")
  public static MessageStore counting(MessageStore store, Cost cost) {
    Table table = table(store);
    InvocationHandler handler =
        (self, method, arguments) -> {
          if (!method.getName().equals("use")) {
            return method.invoke(table, arguments);
          }
          var work = (Function<Rows, Object>) arguments[1];
          return table.use(
              (Table.Mode) arguments[0], rows -> work.apply(counting(Rows.class, rows, cost)));
        };
    Table proxy = proxy(Table.class, handler);
    return new RowStore(proxy, proxy, ((RowStore) store).clock(), Duration.ofSeconds(1));
  }

  private static <T> T counting(Class<T> type, Object target, Cost cost) {
    return proxy(
        type,
        (self, method, arguments) -> {
          Object result = method.invoke(target, arguments);
          if (result instanceof Gates || result instanceof Counts) {
            return counting(method.getReturnType(), result, cost);
          }
          cost.calls++;
          cost.rowsRead += result instanceof List<?> rows ? rows.size() : 0;
          cost.rowsRead += result instanceof Map<?, ?> rows ? rows.size() : 0;
          return result;
        });
  }

  /** Runs work while another transaction has locked the ready rows with these numbers, from 0. */
  public static void whileLocked(MessageStore store, long queueId, Runnable work, int... numbers) {
    table(store)
        .use(
            Table.Mode.TRANSACTION,
            rows -> {
              List<RowKey> all = rows.range(State.READY, queueId, Places.RESUMED, Places.LAST, 100);
              rows.lock(IntStream.of(numbers).mapToObj(all::get).toList(), 0, true);
              work.run();
              return 0;
            });
  }

  /** The same rows, whose gates another node seems to have for so many tries. */
  public static Rows withBusyGates(Rows rows, int tries) {
    var left = new AtomicInteger(tries);
    Gates real = rows.gates();
    InvocationHandler busy =
        (proxy, method, arguments) -> {
          if (method.getName().endsWith("Turn") && method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
          }
          boolean taken = method.getName().equals("tryLock") && left.getAndDecrement() > 0;
          return taken ? (Object) Gates.BUSY : method.invoke(real, arguments);
        };
    Gates gates = proxy(Gates.class, busy);
    return proxy(
        Rows.class,
        (proxy, method, arguments) ->
            method.getName().equals("gates") ? gates : method.invoke(rows, arguments));
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  public static long count(MessageStore store, long queueId, State state) {
    return table(store)
        .use(Table.Mode.SLOW_READ, rows -> rows.counts().inState(state, queueId, Integer.MAX_VALUE))
        .messages();
  }

  /** The first ready messages within some bounds, without locks. */
  public static List<Row> peek(Rows rows, long queueId, Bounds bounds, int limit) {
    return bounds.ranges().stream()
        .flatMap(range -> Bundles.page(rows, State.READY, queueId, range, limit, 0).stream())
        .limit(limit)
        .toList();
  }

  public static List<Row> peek(Engine engine, long queueId, Bounds bounds, int limit) {
    return table(engine).use(Table.Mode.READ, rows -> peek(rows, queueId, bounds, limit));
  }

  /** Locks messages that were peeked at and are free. */
  public static List<Row> lock(Engine engine, List<Row> messages) {
    return table(engine)
        .use(Table.Mode.TRANSACTION, rows -> Bundles.lock(rows, messages, 0, false));
  }

  /** A reader of one queue, with a cursor of its own. */
  public static final class Reader {

    private final Engine engine;
    private final long queueId;
    private final Cursor cursor;

    public Reader(Engine engine, long queueId) {
      this.engine = engine;
      this.queueId = queueId;
      this.cursor = new Cursor((RowStore) engine.store().messages(), queueId);
    }

    /** Reads what the cursor has not passed, and lets it pass all that it may. */
    public List<Row> passAll() {
      cursor.confirm();
      List<Row> rows = peek(engine, queueId, cursor.bounds(), 100);
      see(rows);
      Row.keys(rows).forEach(cursor::pass);
      cursor.publish();
      return rows;
    }

    public List<Row> lockFirst() {
      return table(engine)
          .use(
              Table.Mode.TRANSACTION,
              rows -> rows.lockFirst(queueId, cursor.bounds(), 100, 0, Rows.OnLocked.PASS));
    }

    public void see(List<Row> rows) {
      rows.forEach(row -> cursor.saw(row.key().place(), row.id()));
    }

    public long advance() {
      cursor.advance();
      return cursor.confirmedId();
    }

    public boolean findMissed() {
      return cursor.findMissed();
    }
  }
}
