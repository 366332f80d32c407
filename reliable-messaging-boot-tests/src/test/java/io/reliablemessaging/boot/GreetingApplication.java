package io.reliablemessaging.boot;

import io.reliablemessaging.boot.internal.listener.ListenerAutoConfiguration;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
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
    new SpringApplicationBuilder(GreetingApplication.class)
        .web(WebApplicationType.NONE)
        .run(args)
        .getBean(JmsClient.class)
        .destination("inbox")
        .send("hello");
  }

  @JmsListener(destination = "inbox")
  void on(String text) {
    System.out.println("Received " + text);
  }
}
