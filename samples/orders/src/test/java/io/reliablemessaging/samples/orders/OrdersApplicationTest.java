package io.reliablemessaging.samples.orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.QueueTester;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** Waits for no delay and no tick: {@link QueueTester} brings them forward. */
@SpringBootTest
@ExtendWith(OutputCaptureExtension.class)
@DirtiesContext // closes the application before its database goes
class OrdersApplicationTest {

  @Autowired OrderController shop;
  @Autowired OrderRepository orders;
  @Autowired ShipmentRepository shipments;
  @Autowired QueueTester queues;

  @DynamicPropertySource
  static void database(DynamicPropertyRegistry properties) {
    TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
    properties.add("spring.datasource.url", database::url);
    properties.add("spring.datasource.username", database::username);
    properties.add("spring.datasource.password", database::password);
  }

  @BeforeEach
  void startClean() {
    queues.reset();
    shipments.deleteAll();
    orders.deleteAll();
  }

  @Test
  void payingCancelsTheReminderAndShipsOnce() {
    UUID paid = shop.place("lamp").getId();
    UUID unpaid = shop.place("chair").getId();
    shop.pay(paid, false);
    assertThatThrownBy(() -> shop.pay(paid, false)).hasMessageContaining("No unpaid order");

    assertThat(queues.makeDue("reminders")).isOne();
    queues.awaitIdle();

    assertThat(shop.orders()).filteredOn(Order::isReminded).map(Order::getId).containsOnly(unpaid);
    assertThat(shop.shipments()).map(Shipment::getOrderId).containsExactly(paid);
  }

  @Test
  void aDeclinedPaymentKeepsTheReminderAndShipsNothing() {
    UUID id = shop.place("piano").getId();
    assertThatThrownBy(() -> shop.pay(id, true)).hasMessageContaining("declined");

    queues.makeDue("reminders");
    queues.awaitIdle();

    assertThat(shop.orders()).singleElement().matches(Order::isReminded);
    assertThat(shop.shipments()).isEmpty();
  }

  @Test
  void theNightlyReportCountsUnpaidOrders(CapturedOutput log) {
    shop.pay(shop.place("lamp").getId(), false);
    shop.place("chair");
    shop.place("piano");

    queues.makeDue("reports");
    queues.awaitIdle();

    assertThat(log).contains("Unpaid orders: 2");
  }
}
