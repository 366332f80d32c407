package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.Fault;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.rows.Rows;
import io.reliablemessaging.internal.store.rows.Table;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One open SQL database: runs work on the provider's connections, and keeps the database's time.
 */
public abstract class Database implements Table {

  protected final Statements statements;
  protected final Dialect dialect;
  final Clock clock;
  final IdSequence ids = new IdSequence();

  private volatile long offsetMillis;

  /** When the disk had no room for a write, unless a send has been stored since. */
  private volatile @Nullable Long fullAtNanos;

  protected Database(Statements statements, Clock clock) {
    this.statements = statements;
    this.dialect = statements.dialect();
    this.clock = clock;
  }

  /** Runs work on one of the provider's own connections, and commits it. */
  protected abstract <T extends @Nullable Object> T onConnection(Mode mode, Function<Sql, T> work);

  /** Why the store refuses sends that it could otherwise run, as of its last transaction. */
  protected Diagnosis.@Nullable Problem problem() {
    return null;
  }

  protected abstract void close();

  @Override
  public <T extends @Nullable Object> T use(Mode mode, Function<Rows, T> work) {
    return run(mode, sql -> work.apply(sql.rows()));
  }

  /** Whatever this throws, nothing was committed, unless a StoreException says otherwise. */
  <T extends @Nullable Object> T run(Mode mode, Function<Sql, T> work) {
    var mayCommit = new AtomicBoolean();
    try {
      return onConnection(
          mode,
          sql -> {
            if (mode == Mode.STATEMENT) {
              sql.link().onBound = () -> mayCommit.set(true);
            }
            T result = work.apply(sql);
            mayCommit.set(!mode.reads());
            return result;
          });
    } catch (StoreException e) {
      throw noted(e);
    } catch (RuntimeException | Error e) {
      if (mayCommit.get()) {
        throw StoreException.of(e, true);
      }
      throw e;
    }
  }

  <T extends @Nullable Object> T transaction(Function<Sql, T> work) {
    return run(Mode.TRANSACTION, work);
  }

  <T extends @Nullable Object> T statement(Function<Sql, T> work) {
    return run(Mode.STATEMENT, work);
  }

  <T extends @Nullable Object> T read(Function<Sql, T> work) {
    return run(Mode.READ, work);
  }

  /** For work that may find nothing. */
  <T> @Nullable T lookUp(Mode mode, Function<Sql, @Nullable T> work) {
    return run(mode, sql -> Optional.ofNullable(work.apply(sql))).orElse(null);
  }

  StoreException noted(StoreException failure) {
    if (failure.isFull()) {
      fullAtNanos = clock.nanos();
    }
    return failure;
  }

  @Override
  public void appended() {
    if (fullAtNanos != null) {
      fullAtNanos = null;
    }
  }

  boolean wasFullLately() {
    Long at = fullAtNanos;
    return at != null && clock.nanos() - at < Tuning.FAULT_MEMORY_NANOS;
  }

  @Override
  public @Nullable String refusal() {
    Diagnosis.Problem problem = problem();
    if (problem != null && problem.type().equals(Words.of(Fault.DISK_FULL))) {
      // The store looks at its disk again before each transaction.
      transaction(sql -> 0);
      problem = problem();
    }
    return problem == null ? null : problem.description();
  }

  @Override
  public boolean has(Trait trait) {
    return trait == Trait.DURABLE || dialect.traits.contains(trait);
  }

  /** The last reading plus the monotonic time since, so slightly less than the database's own. */
  @Override
  public long now() {
    return offsetMillis + clock.nanos() / 1_000_000;
  }

  /**
   * Keeps data apart once no node of format 1 is left. None can start again, so from then on this
   * costs nothing.
   */
  void lookForOlderNodes() {
    if (!statements.keepsDataApart) {
      statements.keepsDataApart = read(sql -> sql.number("count-older-nodes", 0)) == 0;
    }
  }

  long readTime(Sql sql) {
    long asked = clock.nanos() / 1_000_000;
    long time = dialect.now(sql);
    long answered = clock.nanos() / 1_000_000;
    // The true offset lies between these. A slow answer must not drag a good estimate back.
    long least = time - answered;
    long most = time - asked + 1;
    if (offsetMillis < least || offsetMillis > most) {
      offsetMillis = least;
    }
    return time;
  }

  @Override
  public long epoch() {
    return ids.epoch.get();
  }

  @Override
  public Set<Long> openTransactions() {
    if (!statements.has("open-transactions")) {
      return Set.of();
    }
    statement(sql -> sql.strings("end-a-transaction"));
    return Set.copyOf(read(sql -> sql.numbers("open-transactions")));
  }

  @Override
  public @Nullable Horizon horizon(long queueId) {
    boolean known = has(Trait.EXCLUSIVE) || statements.has("open-transactions");
    return known ? null : new DirtyReads(this, queueId);
  }
}
