package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Tuning;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Claimed messages that wait for an earlier one of their group, which this feed holds too. Guarded
 * by the feed's lock.
 */
final class Followers {

  /** One group's held messages. */
  private static final class Chain {
    final ArrayDeque<Delivery> waiting = new ArrayDeque<>(1);
    long currentId;
    long currentSince;

    long lastId() {
      return waiting.isEmpty() ? currentId : waiting.getLast().id();
    }
  }

  private final Map<Long, Chain> chains = new HashMap<>();
  private final Consumer<Delivery> reject;

  /**
   * The groups whose chain has broken since the running claim began, which may have added to it.
   */
  private final Set<Long> broken = new HashSet<>();

  private int size;
  private long bytes;

  /** {@code reject} gives a message back. */
  Followers(Consumer<Delivery> reject) {
    this.reject = reject;
  }

  int size() {
    return size;
  }

  long bytes() {
    return bytes;
  }

  /**
   * For a claim that begins: the last message of each group that is moving, and so may get more.
   */
  Map<Long, Long> beginClaim(long now) {
    broken.clear();
    Map<Long, Long> lastIds = new HashMap<>();
    chains.forEach(
        (group, chain) -> {
          if (!isStuck(chain, now)) {
            lastIds.put(group, chain.lastId());
          }
        });
    return lastIds;
  }

  /** Keeps those of a claim's messages that must wait, and returns the others. */
  List<Delivery> add(List<Delivery> claimed, long now) {
    List<Delivery> free = new ArrayList<>(claimed.size());
    for (Delivery delivery : claimed) {
      long group = delivery.group();
      Chain chain = chains.get(group);
      if (group == 0) {
        free.add(delivery);
      } else if (delivery.claim.follows() && broken.contains(group)) {
        reject.accept(delivery);
      } else if (delivery.claim.follows() && chain != null) {
        chain.waiting.add(delivery);
        count(delivery, 1);
      } else {
        // A chain that is still here has lost its first message, or has just finished it.
        if (chain != null) {
          rejectWaiting(chain);
        }
        broken.remove(group);
        free.add(start(chains.computeIfAbsent(group, any -> new Chain()), delivery, now));
      }
    }
    return free;
  }

  /**
   * Notes that the node has let go of a message, and returns the one that may now be handed out.
   */
  @Nullable Delivery finish(Delivery delivery, boolean acknowledged, long now) {
    Chain chain = chains.get(delivery.group());
    if (chain == null) {
      return null;
    }
    boolean current = chain.currentId == delivery.id();
    if (!acknowledged && (current || chain.waiting.contains(delivery))) {
      rejectWaiting(chain);
      broken.add(delivery.group());
    }
    if (!current) {
      return null;
    }
    Delivery next = chain.waiting.poll();
    if (next == null) {
      chains.remove(delivery.group());
      return null;
    }
    count(next, -1);
    next.bufferedNanos = now;
    return start(chain, next, now);
  }

  /** Gives back all that wait, or those whose group has stopped moving. */
  void reject(boolean all, long now) {
    if (size > 0) {
      chains.forEach(
          (group, chain) -> {
            if (!chain.waiting.isEmpty() && (all || isStuck(chain, now))) {
              rejectWaiting(chain);
              broken.add(group);
            }
          });
    }
  }

  private static boolean isStuck(Chain chain, long now) {
    return now - chain.currentSince > Tuning.PREFETCH_STALE_NANOS;
  }

  private static Delivery start(Chain chain, Delivery delivery, long now) {
    chain.currentId = delivery.id();
    chain.currentSince = now;
    return delivery;
  }

  private void rejectWaiting(Chain chain) {
    for (Delivery next; (next = chain.waiting.poll()) != null; ) {
      count(next, -1);
      reject.accept(next);
    }
  }

  private void count(Delivery delivery, int sign) {
    size += sign;
    bytes += (long) sign * delivery.claim.data().length;
  }
}
