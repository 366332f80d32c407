package io.reliablemessaging.samples.orders;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.QueueTester;
import io.reliablemessaging.boot.AutoConfigureReliableMessaging;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.transaction.TestTransaction;

/** A slice test, on the in-memory database that Boot puts in place of PostgreSQL. */
@DataJpaTest(showSql = false, properties = "spring.sql.init.mode=never")
@AutoConfigureReliableMessaging
@Import({OrderController.class, Shipping.class})
class OrderControllerTest {

  @Autowired OrderController shop;
  @Autowired QueueTester queues;

  @Test
  void placingAnOrderSendsItsReminderInTheSameTransaction() {
    UUID id = shop.place("lamp").getId();

    assertThat(queues.staged("reminders", Remind.class)).containsExactly(new Remind(id));
  }

  @Test
  void aPaymentIsShippedOnceItHasCommitted() {
    UUID id = shop.place("chair").getId();
    shop.pay(id, false);
    assertThat(queues.sent("orders")).isEmpty();

    TestTransaction.flagForCommit();
    TestTransaction.end();
    queues.awaitIdle("orders");

    assertThat(queues.sent("orders", OrderPaid.class)).containsExactly(new OrderPaid(id));
    assertThat(shop.shipments()).map(Shipment::getOrderId).containsExactly(id);
  }
}
