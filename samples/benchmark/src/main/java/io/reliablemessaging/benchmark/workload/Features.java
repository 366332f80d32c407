package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.broker.Broker;
import java.util.Map;
import java.util.UUID;
import org.springframework.jms.support.converter.JacksonJsonMessageConverter;
import org.springframework.util.unit.DataSize;

/** Workloads for features that each provider switches on in its own way. */
final class Features {
  private static final int RATE_LIMIT = 2_000;

  private Features() {}

  static void async(Run run) throws Exception {
    Measures.steady(
        run, run.app().with("rm.producer.async=true").client(Broker::asyncClient), Traffic.SINGLE);
  }

  static void nonPersistent(Run run) throws Exception {
    Measures.steady(
        run,
        run.app()
            .withQueue("persistent=false")
            .with("spring.jms.template.delivery-mode=non_persistent"),
        Traffic.FANIN);
  }

  static void requestReply(Run run) throws Exception {
    AppBuilder app =
        run.app().listeners(Listeners.Echo.class).with("spring.jms.template.receive-timeout=30s");
    Measures.steady(run, app, new Traffic(8, Senders::requests));
  }

  static void deduplication(Run run) throws Exception {
    String property = run.provider().isOurs() ? "JMS_RM_DeduplicationId" : "_AMQ_DUPL_ID";
    Measures.steady(run, run.app(), Traffic.fanin(Senders.duplicates(property)));
  }

  static void json(Run run) throws Exception {
    AppBuilder app = run.app().listeners(Listeners.Json.class);
    if (!run.provider().isOurs()) {
      JacksonJsonMessageConverter converter = new JacksonJsonMessageConverter();
      converter.setTypeIdPropertyName("type");
      converter.setTypeIdMappings(Map.of("order", Listeners.Order.class));
      app.bean(converter);
    }
    Measures.steady(run, app, Traffic.fanin(Senders::json));
  }

  /** The figure should be the limit: more breaks it, and less wastes it. */
  static void rateLimit(Run run) throws Exception {
    int backlog = (int) (RATE_LIMIT * run.options().seconds().toMillis() / 1000);
    Measures.drain(run, run.app().withQueue("rate-limit=" + RATE_LIMIT), backlog);
  }

  /** Both ends share this JVM, as both ends of the Artemis bridge share one. */
  static void transfer(Run run) throws Exception {
    String token = UUID.randomUUID().toString();
    AppBuilder far =
        run.app()
            .web()
            .client(Broker::farClient)
            .with(
                "rm.system-name=far",
                "rm.store.directory=" + run.directory().resolve("far-store"),
                "rm.transfer.tokens=" + token)
            .withQueue("accept-transfers=true");
    try (App receiver = far.start()) {
      receiver.startListeners();
      AppBuilder near =
          run.app()
              .listeners()
              .ledger(receiver.ledger())
              .withQueue(
                  "kind=transfer",
                  "target.url=" + receiver.url(),
                  "target.token=" + token,
                  "target.queue=" + receiver.queue());
      Measures.steady(run, near, Traffic.FANIN);
    }
  }

  static Workload.Scenario bodies(DataSize size, int threads) {
    return run ->
        Measures.steady(
            run, run.app().ledger(new Ledger(size, 1)), new Traffic(threads, Senders::text));
  }
}
