package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The claim of one message, which may share its row with others. */
final class RowClaim implements Claim {

  private final QueueEntry queue;
  private final Row row;
  private final @Nullable Bundle bundle;

  /** The message's own row. A split gives it its locator. */
  private volatile RowKey key;

  /** Set before the claim is published. */
  boolean follows;

  /** Set before the claim is published. */
  boolean probe;

  volatile boolean mayBeLost;

  private RowClaim(QueueEntry queue, Row row, @Nullable Bundle bundle) {
    this.queue = queue;
    this.row = row;
    this.bundle = bundle;
    this.key = row.key();
  }

  /** The claim of a claimed row's one message, or those of a bundle's. The row has its data. */
  static List<RowClaim> of(QueueEntry queue, Row row) {
    return row.key().messages() == 1
        ? List.of(new RowClaim(queue, row, null))
        : ofBundle(queue, row, Bundles.unpack(row, Objects.requireNonNull(row.data())));
  }

  /** The same for a row that was inserted claimed. Its data is not copied. */
  static List<RowClaim> of(QueueEntry queue, NewRow inserted, RowKey key, long now) {
    Row first = inserted.stored(key, now, inserted.message().data());
    if (inserted.messages() == 1) {
      return of(queue, first);
    }
    List<Row> messages = new ArrayList<>(inserted.messages());
    for (NewMessage one : inserted.parts()) {
      messages.add(first.part(messages.size(), one.data(), one.labels(), one.correlationKey()));
    }
    return ofBundle(queue, first, messages);
  }

  private static List<RowClaim> ofBundle(QueueEntry queue, Row row, List<Row> messages) {
    Row withoutData = row.with(row.key(), row.history(), null, null);
    var bundle = new Bundle(new RowClaim(queue, withoutData, null));
    for (Row one : messages) {
      bundle.claims.add(new RowClaim(queue, one, bundle));
    }
    return bundle.claims;
  }

  /**
   * A claim for each row that holds these messages and no others. A bundle that they do not fill is
   * split, in a transaction of its own.
   *
   * @param apart whether each message needs a row of its own in any case
   */
  static List<RowClaim> rows(Table table, List<Claim> claims, boolean apart) {
    Map<Bundle, int[]> counts = new IdentityHashMap<>(1);
    for (Claim claim : claims) {
      Bundle bundle = ((RowClaim) claim).bundle;
      if (bundle != null && !bundle.split) {
        counts.computeIfAbsent(bundle, key -> new int[1])[0]++;
      }
    }
    List<RowClaim> rows = new ArrayList<>(claims.size());
    counts.forEach(
        (bundle, count) -> {
          if (!apart && bundle.mayStayWhole() && count[0] == bundle.claims.size()) {
            rows.add(bundle.row);
          } else {
            bundle.split(table);
            count[0] = 0;
          }
        });
    for (Claim claim : claims) {
      var own = (RowClaim) claim;
      int[] inBundle = own.bundle == null ? null : counts.get(own.bundle);
      if (inBundle == null || inBundle[0] == 0) {
        rows.add(own);
      }
    }
    return rows;
  }

  RowKey key() {
    return key;
  }

  @Override
  public QueueEntry queue() {
    return queue;
  }

  @Override
  public long owner() {
    return row.key().place();
  }

  @Override
  public Row message() {
    return row;
  }

  @Override
  public byte[] data() {
    return Objects.requireNonNull(row.data());
  }

  @Override
  public boolean follows() {
    return follows;
  }

  @Override
  public boolean isProbe() {
    return probe;
  }

  @Override
  public boolean mayBeLost() {
    return mayBeLost;
  }

  @Override
  public List<? extends Claim> companions() {
    return bundle != null && bundle.whole ? bundle.claims : List.of();
  }

  /** A claimed bundle. */
  private static final class Bundle {

    final RowClaim row;
    final List<RowClaim> claims = new ArrayList<>();
    final ReentrantLock splitting = new ReentrantLock();

    /** False from the first attempt to split, whose outcome may be unknown. */
    volatile boolean whole = true;

    volatile boolean split;

    Bundle(RowClaim row) {
      this.row = row;
    }

    /**
     * A retention may have begun since the send, and retained messages are found by their labels.
     */
    boolean mayStayWhole() {
      return whole && (!row.row.labels().isMixed() || row.queue.policy().retention().isZero());
    }

    void split(Table table) {
      splitting.lock();
      try {
        if (!split) {
          whole = false;
          List<Row> own = table.use(Mode.TRANSACTION, this::splitIfHeld);
          for (int i = 0; i < own.size(); i++) {
            claims.get(i).key = own.get(i).key();
          }
          split = true;
        }
      } finally {
        splitting.unlock();
      }
    }

    private List<Row> splitIfHeld(Rows rows) {
      List<Row> locked = rows.lock(List.of(row.key), Bundles.MAX_BYTES, true);
      return locked.isEmpty() ? locked : Bundles.split(rows, locked.get(0));
    }
  }
}
