package io.reliablemessaging.samples.transfer.shop;

import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.http.HttpStatus;
import org.springframework.jms.core.JmsClient;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Takes orders, whether or not billing is up. */
@SpringBootApplication
@RestController
public class Shop {

  private final JmsClient jms;

  Shop(JmsClient jms) {
    this.jms = jms;
  }

  public static SpringApplicationBuilder application() {
    return new SpringApplicationBuilder(Shop.class).properties("spring.config.name=shop");
  }

  public static void main(String[] arguments) {
    application().run(arguments);
  }

  @PostMapping("/orders/{number}")
  @ResponseStatus(HttpStatus.ACCEPTED)
  String order(@PathVariable("number") long number) {
    jms.destination("to-billing").send("order " + number);
    return "Stored in the queue 'to-billing'\n";
  }
}
