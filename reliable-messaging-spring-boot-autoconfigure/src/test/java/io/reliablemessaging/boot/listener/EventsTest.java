package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueTester;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.listener.QueuedEventListener;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.TextMessage;
import java.io.Serializable;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.context.ApplicationEvent;
import org.springframework.core.ResolvableType;
import org.springframework.core.ResolvableTypeProvider;
import org.springframework.jms.JmsException;
import org.springframework.messaging.handler.annotation.Header;

/** Which listeners get an event, and as what. On the embedded store. */
@Timeout(60)
class EventsTest {

  static final List<Object> got = new CopyOnWriteArrayList<>();
  static final List<String> loaded = new CopyOnWriteArrayList<>();
  static App app;
  static QueueTester tester;

  sealed interface Payment permits Paid, Refunded, Status {}

  record Paid(int id, LocalDate on) implements Payment {}

  record Refunded(int id) implements Payment {}

  enum Status implements Payment {
    OPEN {}
  }

  interface Audited {}

  abstract static class Base implements Audited, Serializable {}

  static class Login extends Base {
    public String user;
  }

  record Logout(String user) implements Audited {}

  /** Only a sender that forges a message names it. */
  static class Foreign {}

  record Order(Integer id, String customer, boolean large) {}

  record Counted(int n) {}

  record Both(String key) {}

  record Changed<T>(T value) implements ResolvableTypeProvider {
    @Override
    public ResolvableType getResolvableType() {
      return ResolvableType.forClassWithGenerics(Changed.class, value.getClass());
    }
  }

  record Erased<T>(T value) {}

  static class Classic extends ApplicationEvent {
    public final int id;

    public Classic(Object source, int id) {
      super(source);
      this.id = id;
    }
  }

  record Unwritable(int id) implements Audited {
    public String getBroken() {
      throw new IllegalStateException("broken");
    }
  }

  record Unreadable(Audited inner) implements Audited {}

  static class Secretive implements Audited {
    @SuppressWarnings("UnusedVariable")
    private int id;
  }

  static class Listeners {
    @QueuedEventListener(id = "payments")
    void payment(Payment event) {
      got.add(event);
    }

    @QueuedEventListener(id = "refunds")
    void refund(Refunded event, @Header("JMSXDeliveryCount") int count) {
      got.add("refund " + event.id() + " try " + count);
    }

    @QueuedEventListener(id = "audit")
    void audit(Audited event) {
      got.add(event);
    }

    @QueuedEventListener(
        id = "${orders.id}",
        condition = "#event.large and @rules.open",
        key = "'order-' + #event.id",
        group = "#event.id",
        tenant = "#event.customer",
        concurrency = "3")
    void order(org.springframework.messaging.Message<Order> message) {
      got.add(message.getPayload());
    }

    @QueuedEventListener
    void count(List<Counted> batch) {
      got.add(batch);
    }

    @QueuedEventListener(id = "first")
    void first(Both event) {}

    @QueuedEventListener(id = "second", key = "#event.key.trim()")
    void second(Both event) {}

    @QueuedEventListener(id = "changes")
    void changed(Changed<Refunded> event) {
      got.add(event);
    }

    @QueuedEventListener(id = "erased")
    void erased(Erased<Refunded> event) {}

    @QueuedEventListener(id = "classic")
    void classic(Classic event) {
      got.add(event.id + " from " + event.getSource());
    }

    @QueuedEventListener(id = "text")
    void text(String event) {
      got.add(event);
    }
  }

  record Rules(AtomicBoolean gate) {
    public boolean isOpen() {
      return gate.get();
    }
  }

  @BeforeAll
  static void start() {
    app =
        App.embedded()
            .with("rm.store.temporary=true", "orders.id=orders")
            .with("rm.queues.events.Listeners.count.batch-size=10")
            .with("rm.queues.events.second.when-full=fail", "rm.defaults.max-deliveries=2");
    app.context.setClassLoader(
        new ClassLoader(EventsTest.class.getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            loaded.add(name);
            return super.loadClass(name, resolve);
          }
        });
    app.context.registerBean("rules", Rules.class, () -> new Rules(new AtomicBoolean(true)));
    app.start(Listeners.class);
    tester = app.bean(ReliableMessagingConnectionFactory.class).getQueueTester();
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @BeforeEach
  void forget() {
    tester.reset();
    got.clear();
  }

  static void publish(Object... events) {
    for (Object event : events) {
      app.context.publishEvent(event);
    }
    tester.awaitIdle(App.PATIENCE);
  }

  static void forge(String queue, String className, String json) {
    app.bean(QueueClient.class)
        .to(queue)
        .property("JMS_RM_EventType", className)
        .property("JMS_RM_PayloadType", className.replaceAll(".*[.$]", ""))
        .send(json);
  }

  static Message deadLetter() {
    return app.jms.receive("DLQ");
  }

  @Test
  void listenersOnASealedTypeAndOnItsSubtypeEachGetTheirEvents() {
    var paid = new Paid(1, LocalDate.of(2030, 1, 2));
    publish(paid, new Refunded(2), Status.OPEN, 17L);
    assertThat(got).containsExactlyInAnyOrder(paid, new Refunded(2), Status.OPEN, "refund 2 try 1");
  }

  @Test
  void aListenerOnAnOpenTypeGetsTheEventsOwnClass() {
    var login = new Login();
    login.user = "ann";
    publish(login, new Logout("bo"));
    assertThat(got).hasExactlyElementsOfTypes(Login.class, Logout.class);
    assertThat(got).extracting("user").containsExactly("ann", "bo");
    assertThat(tester.sent("events.audit")).hasOnlyElementsOfType(TextMessage.class);
    assertThat(loaded).contains(Login.class.getName());
  }

  @Test
  void aClassOutsideTheParametersSubtypesIsNeverLoaded() throws JMSException {
    for (String name : List.of(Foreign.class.getName(), "java.lang.ProcessBuilder")) {
      for (String queue : List.of("events.audit", "events.payments", "events.refunds")) {
        forge(queue, name, "{\"id\":1}");
        Message dead = deadLetter();
        assertThat(dead.getStringProperty("JMS_RM_DeadReason")).isEqualTo("unreadable");
        assertThat(dead.getStringProperty("JMS_RM_LastError")).contains("it is a " + name);
      }
      assertThat(loaded).doesNotContain(name);
    }
    assertThat(got).isEmpty();
  }

  @Test
  void anUnknownClassIsRetriedForANewerNode() throws JMSException {
    for (String name : List.of("shop.Newer", "../../x")) {
      forge("events.audit", name, "{}");
      Message dead = deadLetter();
      assertThat(dead.getStringProperty("JMS_RM_DeadReason")).isNotEqualTo("unreadable");
      assertThat(dead.getStringProperty("JMS_RM_LastError")).contains("ClassNotFound", name);
    }
  }

  @Test
  void waitingEventsOutliveTheRenamingOfARecordAndTheMoveOfASealedType() {
    forge("events.refunds", "old.PaidBack", "{\"id\":3}");
    forge("events.payments", "old.Refunded", "{\"id\":4}");
    app.jms.convertAndSend("events.refunds", "{\"id\":5}");
    publish();
    assertThat(got).containsExactlyInAnyOrder("refund 3 try 1", new Refunded(4), "refund 5 try 1");
  }

  @Test
  void eventsThatARenamedListenerLeftBehindCanBeMoved() {
    forge("events.former", Logout.class.getName(), "{\"user\":\"bo\"}");
    app.admin().move("events.former", MessageFilter.all(), "events.audit");
    publish();
    assertThat(got).containsExactly(new Logout("bo"));
  }

  @Test
  void expressionsChooseAndLabelTheMessage() throws JMSException {
    publish(new Order(1, "acme", true), new Order(2, "acme", false), new Order(null, "", true));
    app.bean(Rules.class).gate().set(false);
    publish(new Order(3, "acme", true));

    List<Message> sent = tester.sent("events.orders");
    assertThat(got).hasSize(2).contains(new Order(1, "acme", true));
    assertThat(sent.get(0).getStringProperty("JMS_RM_Key")).isEqualTo("order-1");
    assertThat(sent.get(0).getStringProperty("JMSXGroupID")).isEqualTo("1");
    assertThat(sent.get(0).getStringProperty("JMS_RM_Tenant")).isEqualTo("acme");
    assertThat(sent.get(1).propertyExists("JMSXGroupID")).isFalse();
    assertThat(sent.get(1).propertyExists("JMS_RM_Tenant")).isFalse();
    assertThat(app.container("events.orders").getMaxConcurrentConsumers()).isEqualTo(3);
  }

  @Test
  void aListParameterTakesBatchesByTheQueuesSetting() {
    QueueAdmin admin = app.admin();
    admin.pause("events.Listeners.count", QueueFlow.RECEIVE);
    for (int i = 0; i < 30; i++) {
      app.context.publishEvent(new Counted(i));
    }
    admin.resume("events.Listeners.count", QueueFlow.RECEIVE);
    publish();
    assertThat(got).hasSizeLessThan(30).flatMap(batch -> (List<?>) batch).hasSize(30);
  }

  @Test
  void withNoTransactionAllListenersGetAnEventOrNone() {
    assertThatThrownBy(() -> publish(new Both(null)))
        .hasMessageContainingAll("#event.key.trim()", "Listeners.second", Both.class.getName());
    assertThatThrownBy(() -> publish(new Both("k".repeat(201)))).hasMessageContaining("201");
    app.admin().pause("events.second", QueueFlow.SEND);
    assertThatThrownBy(() -> publish(new Both("k"))).isInstanceOf(JmsException.class);
    assertThat(tester.sent("events.first")).isEmpty();
  }

  @Test
  void typeArgumentsChooseTheListenerAndMustBeKnown() {
    publish(new Changed<>(new Refunded(1)), new Changed<>(new Logout("bo")));
    assertThat(got).containsExactly(new Changed<>(new Refunded(1)));
    assertThatThrownBy(() -> publish(new Erased<>(new Refunded(1))))
        .hasMessageContainingAll("Erased", "ResolvableTypeProvider");
  }

  @Test
  void anApplicationEventsSourceArrivesAsTheNameOfItsClass() {
    publish(new Classic(this, 7));
    assertThat(got).containsExactly("7 from " + getClass().getName());
  }

  @Test
  void aStringIsAnEvent() {
    publish("null", "\"quoted\" {");
    assertThat(got).containsExactly("null", "\"quoted\" {");
  }

  @Test
  void anEventThatCouldNotArriveFailsItsPublisherByName() {
    var secretive = new Secretive();
    secretive.id = 1;
    for (Object event :
        List.of(new Unwritable(1), new Unreadable(new Logout("bo")), secretive, new Audited() {})) {
      assertThatThrownBy(() -> publish(event))
          .hasMessageContainingAll("The event " + event.getClass().getName(), "JSON");
    }
    assertThat(tester.sent("events.audit")).isEmpty();
  }
}
