package io.reliablemessaging.boot.listener;

import jakarta.jms.TextMessage;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.util.ErrorHandler;

/** Lets a test say what a listener does with each message, and records what listeners saw. */
final class Scripts implements ErrorHandler {

  interface Script {
    /** Gets the message's delivery count. */
    void run(int delivery) throws Exception;
  }

  private final Map<String, Script> scripts = new ConcurrentHashMap<>();
  private final Map<String, List<Integer>> deliveries = new ConcurrentHashMap<>();
  final List<Throwable> errors = new CopyOnWriteArrayList<>();

  static Script failingOnce(Exception failure) {
    return delivery -> {
      if (delivery == 1) {
        throw failure;
      }
    };
  }

  void on(String text, Script script) {
    scripts.put(text, script);
  }

  void run(TextMessage message) throws Exception {
    int delivery = message.getIntProperty("JMSXDeliveryCount");
    deliveriesOf(message.getText()).add(delivery);
    scripts.getOrDefault(message.getText(), unused -> {}).run(delivery);
  }

  List<Integer> deliveriesOf(String text) {
    return deliveries.computeIfAbsent(text, unused -> new CopyOnWriteArrayList<>());
  }

  @Override
  public void handleError(Throwable error) {
    errors.add(error);
  }
}
