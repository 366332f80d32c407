package io.reliablemessaging.samples.transfer.billing;

import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.jms.annotation.JmsListener;

/** Logs the orders that the shop transfers to it. */
@SpringBootApplication
public class Billing {

  private static final Log log = LogFactory.getLog(Billing.class);

  public static SpringApplicationBuilder application() {
    return new SpringApplicationBuilder(Billing.class).properties("spring.config.name=billing");
  }

  public static void main(String[] arguments) {
    application().run(arguments);
  }

  @JmsListener(destination = "orders")
  void bill(String order) {
    log.info("Billing " + order.replaceAll("\\p{Cntrl}", " "));
  }
}
