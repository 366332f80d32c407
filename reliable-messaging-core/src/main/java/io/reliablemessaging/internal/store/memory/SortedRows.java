package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one queue and state, by place and id. Nearly all come at the end and go at the start,
 * which here takes no search and no tree node: they lie in short sorted lists, none of them empty.
 */
final class SortedRows {

  /** A row and when it entered its state. If it has no data, {@link NativeBodies} has. */
  record Entry(Row row, long changedAt) {}

  private static final int CHUNK = 64;

  private final List<List<Entry>> chunks = new ArrayList<>();
  private int size;

  int size() {
    return size;
  }

  void add(Entry entry) {
    RowKey key = entry.row.key();
    if (chunks.isEmpty()) {
      chunks.add(new ArrayList<>());
    }
    int index = chunkOf(key.place(), key.id());
    List<Entry> chunk = chunks.get(index);
    chunk.add(rank(chunk, key.place(), key.id()), entry);
    size++;
    if (chunk.size() == 2 * CHUNK) {
      chunks.set(index, new ArrayList<>(chunk.subList(0, CHUNK)));
      chunk.subList(0, CHUNK).clear();
      chunks.add(index + 1, chunk);
    }
  }

  @Nullable Entry remove(RowKey key) {
    if (size == 0) {
      return null;
    }
    int index = chunkOf(key.place(), key.id());
    List<Entry> chunk = chunks.get(index);
    int at = rank(chunk, key.place(), key.id());
    if (at == chunk.size() || compare(chunk.get(at), key.place(), key.id()) != 0) {
      return null;
    }
    if (chunk.size() == 1) {
      chunks.remove(index);
    }
    size--;
    return chunk.remove(at);
  }

  /** The first rows from a place and id to the end of another place. */
  List<Entry> between(long place, long id, long toPlace, int limit) {
    List<Entry> found = new ArrayList<>();
    for (int index = chunkOf(place, id); size > 0 && index < chunks.size(); index++) {
      List<Entry> chunk = chunks.get(index);
      for (int at = rank(chunk, place, id); at < chunk.size(); at++) {
        if (found.size() == limit || chunk.get(at).row.key().place() > toPlace) {
          return found;
        }
        found.add(chunk.get(at));
      }
    }
    return found;
  }

  List<Entry> first(int limit) {
    return between(Long.MIN_VALUE, 0, Long.MAX_VALUE, limit);
  }

  /** The last rows, the very last one first. */
  List<Entry> last(int limit) {
    List<Entry> found = new ArrayList<>();
    for (int index = chunks.size() - 1; index >= 0 && found.size() < limit; index--) {
      List<Entry> chunk = chunks.get(index);
      for (int at = chunk.size() - 1; at >= 0 && found.size() < limit; at--) {
        found.add(chunk.get(at));
      }
    }
    return found;
  }

  /** The highest id at a place, or 0. */
  long lastId(long place) {
    List<Entry> chunk = size == 0 ? List.of() : chunks.get(chunkOf(place, Long.MAX_VALUE));
    int at = rank(chunk, place, Long.MAX_VALUE) - 1;
    return at >= 0 && chunk.get(at).row.key().place() == place ? chunk.get(at).row.id() : 0;
  }

  int countAfter(long place) {
    return chunks.stream().mapToInt(chunk -> chunk.size() - rank(chunk, place + 1, 0)).sum();
  }

  /** The last chunk that starts at or before a point, or else the first. */
  private int chunkOf(long place, long id) {
    int low = 0;
    int high = chunks.size() - 1;
    if (high <= 0 || compare(chunks.get(1).get(0), place, id) > 0) {
      return 0;
    }
    for (int middle = high; low < high; middle = (low + high + 1) >>> 1) {
      if (compare(chunks.get(middle).get(0), place, id) <= 0) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }

  /** How many of a chunk's rows lie before a point. */
  private static int rank(List<Entry> chunk, long place, long id) {
    int low = 0;
    int high = chunk.size();
    if (high == 0 || compare(chunk.get(0), place, id) >= 0) {
      return 0;
    }
    for (int middle = high - 1; low < high; middle = (low + high) >>> 1) {
      if (compare(chunk.get(middle), place, id) < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private static int compare(Entry entry, long place, long id) {
    RowKey key = entry.row.key();
    return key.place() != place ? Long.compare(key.place(), place) : Long.compare(key.id(), id);
  }
}
