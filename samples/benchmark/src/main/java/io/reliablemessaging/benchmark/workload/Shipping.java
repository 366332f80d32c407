package io.reliablemessaging.benchmark.workload;

/** What a listener does in its transaction, whoever calls it. */
record Shipping(Rows rows, Ledger ledger) {

  void ship(String body) {
    rows.addShipment(Ledger.number(body));
    ledger.deliver(body);
  }
}
