package io.reliablemessaging.internal.store.sqlite;

import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.transfer.SelfTransfer;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A byte of the embedded store's file changes while no node runs. */
class ChecksumsTest {

  private static final List<String> TEXTS = List.of("the first", "the second", "the third");

  @AutoClose private final TestNodes nodes = new TestNodes(TestStore.EMBEDDED);

  @ParameterizedTest
  @CsvSource({"false,", "true,", "true, JMSPriority = 4"})
  void aChangedMessageAloneIsDeadLettered(boolean bundled, String selector) throws Exception {
    store("q", bundled);
    change("the second", 5);

    Engine engine = nodes.start();
    var client = new Client(engine, "q", selector);
    assertThat(client.drain(2)).containsExactly("the first", "the third");
    assertThat(client.receiveNoWait()).isNull();
    assertThat(deadLetters(engine))
        .singleElement()
        .satisfies(dead -> assertThat(dead.deadReason()).isEqualTo(DeadReason.UNREADABLE))
        .satisfies(dead -> assertThat(dead.lastError()).contains("checksum"));
  }

  @Test
  void aChangedMessageStaysUnreadableThroughASplitARedriveAndARestart() throws Exception {
    store("q", true);
    change("the third", 5);
    Engine first = nodes.start();
    var client = new Client(first, "q");
    client.drain(2);
    assertThat(client.receiveNoWait()).isNull();
    deadLetters(first);
    first.close();

    try (var node = new ReliableMessagingConnectionFactory(settings(), null);
        JMSContext jms = node.createContext()) {
      assertThat(node.getQueueAdmin().redrive("DLQ", MessageFilter.all())).isOne();
      assertThat(jms.createConsumer(jms.createQueue("q")).receiveNoWait()).isNull();
      assertThat(deadLetters(Engines.of(node))).hasSize(1);
    }
  }

  /** The lengths are four bytes each, in front of the messages. */
  @ParameterizedTest
  @ValueSource(ints = {0, 3, 6, 7, 11})
  void aChangedLengthInABundleCostsNoMessage(int offset) throws Exception {
    List<Outgoing> sent = store("q", true);
    change(new String(sent.get(0).data(), ISO_8859_1), offset - 12);

    assertThat(new Client(nodes.start(), "q").drain(3)).isEqualTo(TEXTS);
  }

  @Test
  void aChangedMessageIsNotAcceptedByTheTargetOfATransfer() throws Exception {
    store("out", false);
    change("the second", 5);

    ReliableMessagingSettings settings = settings();
    try (var transfer = new SelfTransfer(settings);
        var node = new ReliableMessagingConnectionFactory(settings, null)) {
      transfer.serve(node);
      var client = new Client(Engines.of(node), "in");
      assertThat(client.drain(2)).containsExactly("the first", "the third");
      assertThat(client.receiveNoWait()).isNull();
      assertThat(deadLetters(Engines.of(node)))
          .extracting(History::deadReason)
          .containsExactly(DeadReason.TRANSFER_REFUSED);
    }
  }

  private ReliableMessagingSettings settings() {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(nodes.database.directory());
    return settings;
  }

  private List<Outgoing> store(String queue, boolean bundled) throws JMSException {
    Engine engine = nodes.start();
    List<Outgoing> messages = new ArrayList<>();
    for (String text : TEXTS) {
      messages.add(message(queue, text, 4, 0, 0));
    }
    for (List<Outgoing> commit :
        bundled ? List.of(messages) : messages.stream().map(List::of).toList()) {
      send(engine, commit.toArray(Outgoing[]::new));
    }
    Counts.Tally stored =
        engine.store().messages().count(all -> all.inState(State.READY, Keys.of(queue), 9));
    assertThat(stored).isEqualTo(new Counts.Tally(3, bundled ? 1 : 3));
    engine.close();
    return messages;
  }

  /** Flips a bit at a distance from the one place where the file has these bytes. */
  private void change(String landmark, int distance) throws IOException {
    Path file = nodes.database.directory().resolve("store.db");
    byte[] bytes = Files.readAllBytes(file);
    String all = new String(bytes, ISO_8859_1);
    assertThat(all.indexOf(landmark)).isPositive().isEqualTo(all.lastIndexOf(landmark));
    bytes[all.indexOf(landmark) + distance] ^= 4;
    Files.write(file, bytes);
  }

  /** Waits for the first. */
  private static List<History> deadLetters(Engine engine) {
    Inspection inspection = engine.store().messages().inspection();
    return await()
        .until(
            () ->
                inspection
                    .page(Keys.of("DLQ"), State.READY, Inspection.Position.FIRST, 9, 0)
                    .stream()
                    .map(StoredMessage::history)
                    .toList(),
            dead -> !dead.isEmpty());
  }
}
