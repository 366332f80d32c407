package io.reliablemessaging.boot;

import io.reliablemessaging.boot.internal.listener.ListenerAutoConfiguration;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jms.autoconfigure.JmsAutoConfiguration;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsClient;

/** Sends itself one message and prints it. */
@ImportAutoConfiguration({
  ReliableMessagingAutoConfiguration.class,
  ListenerAutoConfiguration.class,
  JmsAutoConfiguration.class
})
class GreetingApplication {

  public static void main(String[] args) {
    SpringApplication.run(GreetingApplication.class, args)
        .getBean(JmsClient.class)
        .destination("inbox")
        .send("hello");
  }

  @JmsListener(destination = "inbox")
  void on(String text) {
    System.out.println("Received " + text);
  }
}
