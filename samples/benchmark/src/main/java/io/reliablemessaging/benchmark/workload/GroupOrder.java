package io.reliablemessaging.benchmark.workload;

import java.util.concurrent.atomic.AtomicIntegerArray;

/** Checks that the numbers in each message group rise. A group is named by its index. */
final class GroupOrder {
  private final Ledger ledger;
  private final AtomicIntegerArray last;

  GroupOrder(Ledger ledger, int groups) {
    this.ledger = ledger;
    this.last = new AtomicIntegerArray(groups);
  }

  void check(String group, String body) {
    int number = Ledger.number(body);
    if (last.getAndSet(Integer.parseInt(group), number) > number) {
      ledger.fault("Message " + number + " was overtaken in its group");
    }
  }
}
