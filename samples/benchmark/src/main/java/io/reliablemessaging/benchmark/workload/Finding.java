package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Unit;
import jakarta.jms.TextMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import tools.jackson.databind.JsonNode;

/** The dashboard's first screen and its search, among millions of waiting messages. */
final class Finding {
  private static final int SOUGHT = 10;
  private static final int WARM_UP_CALLS = 100;
  private static final double TARGET_MILLIS = 100;

  /** A message with a key and a correlation id, and the id of a plain one in the same commit. */
  private record Sought(String key, String correlationId, String messageId) {

    /** As the id of a message that was sent with it and is gone. */
    String absentId() {
      return messageId.replace("ID:", "ID:gone");
    }
  }

  private Finding() {}

  static void run(Run run) throws Exception {
    try (App app = run.app().web().with("management.endpoint.queues.show-values=always").start()) {
      Endpoint endpoint = new Endpoint(app);
      List<Sought> all = new ArrayList<>(List.of(send(app, 0)));
      for (int i = 0; i < WARM_UP_CALLS; i++) {
        endpoint.firstScreen();
        endpoint.find(all.get(0).key);
        endpoint.find(all.get(0).messageId);
      }
      while (all.size() <= SOUGHT) {
        Traffic.BATCH.store(app, run.scaleMessages(5_000_000) / SOUGHT);
        all.add(send(app, all.size()));
      }
      run.figures().remark("stored " + app.ledger().sent());
      report(run, "first screen", all, any -> Measures.millis(endpoint::firstScreen));
      report(run, "by key", all, search(endpoint, Sought::key, 1));
      report(run, "by correlation id", all, search(endpoint, Sought::correlationId, 1));
      report(run, "by message id", all, search(endpoint, Sought::messageId, 1));
      report(run, "an absent message id", all, search(endpoint, Sought::absentId, 0));
    }
  }

  private static Sought send(App app, int number) {
    return Objects.requireNonNull(
        app.transactedJms()
            .execute(
                app.queue(),
                (session, producer) -> {
                  List<TextMessage> batch = new ArrayList<>();
                  for (int i = 0; i < Senders.BATCH_SIZE; i++) {
                    batch.add(session.createTextMessage(app.ledger().parkedBody()));
                  }
                  batch.get(0).setStringProperty("JMS_RM_Key", "order-" + number);
                  batch.get(0).setJMSCorrelationID("request-" + number);
                  for (TextMessage message : batch) {
                    producer.send(message);
                  }
                  session.commit();
                  String plain = batch.get(batch.size() / 2).getJMSMessageID();
                  return new Sought("order-" + number, "request-" + number, plain);
                }));
  }

  private static ToDoubleFunction<Sought> search(
      Endpoint endpoint, Function<Sought, String> text, int expected) {
    return sought ->
        Measures.millis(
            () -> {
              JsonNode found = endpoint.find(text.apply(sought)).required("messages");
              if (found.size() != expected) {
                throw new IllegalStateException(
                    "The search for " + text.apply(sought) + " found " + found.size());
              }
            });
  }

  private static void report(
      Run run, String part, List<Sought> all, ToDoubleFunction<Sought> call) {
    double[] millis = all.stream().mapToDouble(call).toArray();
    run.report(part, Unit.MILLISECONDS, Measures.median(millis), TARGET_MILLIS);
    run.report(part + ", slowest", Unit.MILLISECONDS, Measures.max(millis), TARGET_MILLIS);
  }
}
