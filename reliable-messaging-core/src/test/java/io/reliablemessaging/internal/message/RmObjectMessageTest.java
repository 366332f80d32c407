package io.reliablemessaging.internal.message;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.ObjectMessage;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.ByteBuffer;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RmObjectMessageTest {
  private static final TrustedClasses OURS = new TrustedClasses(List.of("io.reliablemessaging"));
  private static final AtomicInteger READS = new AtomicInteger();

  static final class Order implements Serializable {
    private static final long serialVersionUID = 1L;
    Object related;

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
      READS.incrementAndGet();
      in.defaultReadObject();
    }
  }

  static Stream<Object> jdkValues() {
    return Stream.of(
        "text",
        1,
        BigDecimal.TEN,
        UUID.randomUUID(),
        ZonedDateTime.parse("2020-01-01T00:00+01:00[Europe/Paris]"),
        new Timestamp(1),
        Calendar.getInstance(),
        Locale.JAPAN,
        URI.create("urn:a"),
        TimeUnit.DAYS,
        new int[] {1},
        List.of(1, 2, 3),
        Map.of("a", Set.of(1)),
        Arrays.asList("a", null),
        new HashSet<>(),
        new LinkedHashMap<>(Map.of(1, 2)),
        Collections.unmodifiableMap(new TreeMap<>(Map.of(1, 2))),
        EnumSet.of(DayOfWeek.MONDAY),
        new ConcurrentHashMap<>(Map.of(1, 2)));
  }

  @ParameterizedTest
  @MethodSource("jdkValues")
  void readsJdkValuesAndCollectionsWithNoSetting(Object value) throws Exception {
    assertThat(received(value, Messages.JDK_ONLY).getObject()).isEqualTo(value);
  }

  @Test
  void refusesAnUntrustedClassBeforeItsCodeRuns() throws Exception {
    int before = READS.get();
    ObjectMessage message =
        received(
            List.of(new Order[] {new Order()}), new TrustedClasses(List.of("io.reliable", "")));
    assertRefused(message, "add io.reliablemessaging.internal.message to rm.trusted-packages");
    assertThat(message.isBodyAssignableTo(Object.class)).isFalse();
    assertThat(READS).hasValue(before);
  }

  @Test
  void refusesJdkClassesThatActWhenRead() throws Exception {
    assertRefused(received(new PriorityQueue<>(), OURS), "java.util.PriorityQueue is not trusted");
    assertRefused(received(URI.create("file:/a").toURL(), OURS), "java.net.URL is not trusted");
  }

  @Test
  void onlyReadingTheBodyDeserializes() throws Exception {
    int before = READS.get();
    RmObjectMessage message = received(new Order(), OURS);
    assertThat(Messages.received(message).toString()).startsWith("RmObjectMessage");
    assertThat(READS).hasValue(before);

    assertThat(message.getBody(Order.class)).isNotNull();
    assertThat(READS).hasValue(before + 1);
  }

  @Test
  void keepsASnapshotOfTheObject() throws Exception {
    ArrayList<String> list = new ArrayList<>(List.of("a"));
    RmObjectMessage message = new RmObjectMessage(OURS);
    message.setObject(list);
    list.add("b");
    assertThat(message.getObject()).isEqualTo(List.of("a"));
  }

  @Test
  void readsACycleThroughAViewOfAnUnfinishedList() throws Exception {
    Order order = new Order();
    List<Order> orders = new ArrayList<>(List.of(order));
    order.related = Collections.unmodifiableList(orders);
    List<?> read = received(orders, OURS).getBody(List.class);
    assertThat(((Order) read.get(0)).related).isEqualTo(read);
  }

  @Test
  void refusesDeepNesting() throws Exception {
    Object nested = "core";
    for (int i = 0; i <= GuardedObjectInput.MAX_DEPTH; i++) {
      nested = new Object[] {nested};
    }
    assertRefused(received(nested, OURS), "nested more than 100 deep");
  }

  @Test
  void refusesTooManyObjects() throws Exception {
    assertRefused(
        received(
            new ArrayList<>(Collections.nCopies(GuardedObjectInput.MAX_REFERENCES, "same")), OURS),
        "more than 1000000 objects");
  }

  @Test
  void refusesAnArrayLargerThanTheMessageBeforeAllocatingIt() throws Exception {
    byte[] data = Messages.send(received(new long[0], OURS)).data();
    ByteBuffer.wrap(data).putInt(data.length - Integer.BYTES, Integer.MAX_VALUE - 8);
    assertRefused((ObjectMessage) Messages.decode(data), "far larger than the message");
  }

  @Test
  void refusesSetsThatWouldTakeYearsToHash() throws Exception {
    Set<Object> root = new HashSet<>();
    Set<Object> left = root;
    Set<Object> right = new HashSet<>();
    for (int i = 0; i < 80; i++) {
      Set<Object> first = new HashSet<>(Set.of("differs"));
      Set<Object> second = new HashSet<>();
      Collections.addAll(left, first, second);
      Collections.addAll(right, first, second);
      left = first;
      right = second;
    }
    assertRefused(received(root, OURS), "collections nest more than");
  }

  @Test
  void refusesASetThatHashesItself() throws Exception {
    List<Object> cycle = new ArrayList<>();
    Set<Object> set = new HashSet<>(Set.of(cycle));
    cycle.add(cycle);
    assertRefused(received(set, OURS), "contains itself");
  }

  private static RmObjectMessage received(Object body, TrustedClasses trusted) throws JMSException {
    RmObjectMessage message = new RmObjectMessage(trusted);
    message.setObject((Serializable) body);
    return (RmObjectMessage)
        MessageCodec.decode(Messages.send(message).data(), Messages.FIRST, trusted);
  }

  private static void assertRefused(ObjectMessage message, String reason) {
    assertThatThrownBy(message::getObject)
        .isInstanceOf(MessageFormatException.class)
        .hasMessageContaining(reason);
  }
}
