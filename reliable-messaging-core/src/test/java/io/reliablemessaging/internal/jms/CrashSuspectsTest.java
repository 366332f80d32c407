package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** A node takes one crash suspect at a time, and the other messages pass those that wait. */
class CrashSuspectsTest extends OnEachStore {

  static List<TestStore> stores() {
    return TestStore.databases().toList();
  }

  /** Leaves the waiting messages as two recoveries from dead nodes do. */
  private void crashTwice() {
    new JdbcTemplate(database.dataSource())
        .update(
            """
            update rm_message set deliveries = 2, recoveries = 2, place = 13 - 144115188075855872,
              held_group = group_key, turn = case when group_key is not null then 1 end
            where queue_id = (select id from rm_queue where name = ?)
            """,
            name);
  }

  private JMSConsumer consumer(JMSContext context, String selector) {
    return context.createConsumer(queue, selector);
  }

  @ParameterizedTest
  @NullSource
  @ValueSource(strings = "JMSPriority = 4")
  void healthyMessagesPassManySuspectsWhileOneIsSlow(String selector) {
    try (JMSContext sending = node.createContext(JMSContext.SESSION_TRANSACTED)) {
      for (String text : numbers(60)) {
        sending.createProducer().send(queue, text);
      }
      sending.commit();
    }
    crashTwice();
    send(queue, "first", "second");
    JMSContext slow = closeAfterTest(node.createContext(JMSContext.CLIENT_ACKNOWLEDGE));
    JMSConsumer holder = consumer(slow, selector);
    assertThat(holder.receiveBody(String.class, PATIENCE)).isEqualTo("0");
    JMSConsumer other = consumer(context(node), selector);

    assertThat(other.receiveBody(String.class, PATIENCE)).isEqualTo("first");
    assertThat(other.receiveBody(String.class, PATIENCE)).isEqualTo("second");
    assertThat(other.receiveNoWait()).isNull();
    send(queue, "later");
    assertThat(other.receiveBody(String.class, PATIENCE)).isEqualTo("later");

    slow.acknowledge();
    List<String> rest = new ArrayList<>(List.of("0"));
    while (rest.size() < 60) {
      rest.add(other.receiveBody(String.class, PATIENCE));
    }
    assertThat(rest).containsExactly(numbers(60));
  }

  @Test
  void aWaitingSuspectStillHoldsItsGroup() {
    JMSContext context = context(node);
    send(queue, "slow");
    context.createProducer().setProperty("JMSXGroupID", "g").send(queue, "suspect");
    crashTwice();
    context.createProducer().setProperty("JMSXGroupID", "g").send(queue, "follower");
    send(queue, "healthy");
    JMSContext slow = closeAfterTest(node.createContext(JMSContext.CLIENT_ACKNOWLEDGE));
    assertThat(consumer(slow, null).receiveBody(String.class, PATIENCE)).isEqualTo("slow");
    JMSConsumer other = consumer(context, null);

    assertThat(other.receiveBody(String.class, PATIENCE)).isEqualTo("healthy");
    slow.acknowledge();
    assertThat(other.receiveBody(String.class, PATIENCE)).isEqualTo("suspect");
    assertThat(other.receiveBody(String.class, PATIENCE)).isEqualTo("follower");
  }
}
