package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSProducer;
import jakarta.jms.MessageFormatRuntimeException;
import jakarta.jms.Session;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.beans.factory.aot.AotServices;

class SimplifiedApiTest extends OnEachStore {

  @Test
  void aProducerKeepsTheTypeOfEachPropertyAndReturnsItself() {
    JMSProducer producer = context(node).createProducer();

    assertThat(
            producer
                .setProperty("b", (byte) 1)
                .setProperty("f", 1f)
                .setPriority(7)
                .send(queue, "a"))
        .isSameAs(producer);
    assertThat(producer.getPropertyNames().stream().map(producer::getObjectProperty))
        .containsExactly((byte) 1, 1f);
    assertThat(producer.getPriority()).isEqualTo(7);
    assertThat(producer.getJMSType()).isNull();
    assertThatIllegalArgumentException().isThrownBy(() -> producer.setProperty("", 1));
    assertThatThrownBy(() -> producer.setProperty("list", List.of()))
        .isInstanceOf(MessageFormatRuntimeException.class);
  }

  @Test
  void aConsumerStartsTheConnectionUnlessToldNotTo() {
    send(queue, "a");
    JMSContext context = context(node);
    context.setAutoStart(false);
    JMSConsumer consumer = context.createConsumer(queue);
    assertThat(consumer.receiveBodyNoWait(String.class)).isNull();

    context.setAutoStart(true);
    context.createSharedConsumer(topic, name);
    assertThat(consumer.receiveBody(String.class)).isEqualTo("a");
  }

  @Test
  void aClosedContextIsStillAnOrdinaryObject() {
    JMSContext context = context(node);
    int hash = context.hashCode();
    context.close();

    assertThat(context.equals(context)).isTrue();
    assertThat(context).isNotEqualTo(context(node));
    assertThat(context.hashCode()).isEqualTo(hash);
    assertThat(context.toString()).contains("Context@");
  }

  @Test
  void aNativeImageIsToldOfTheProxies() {
    RuntimeHints hints = new RuntimeHints();
    AotServices.factories()
        .load(RuntimeHintsRegistrar.class)
        .forEach(registrar -> registrar.registerHints(hints, getClass().getClassLoader()));

    assertThat(RuntimeHintsPredicates.proxies().forInterfaces(JMSProducer.class)).accepts(hints);
    assertThat(RuntimeHintsPredicates.reflection().onMethodInvocation(Session.class, "commit"))
        .accepts(hints);
  }
}
