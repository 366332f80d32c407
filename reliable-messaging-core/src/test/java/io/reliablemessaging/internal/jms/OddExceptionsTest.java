package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.testing.TestStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** Whatever a listener throws, its message is delivered again. */
class OddExceptionsTest extends OnEachStore {

  static List<TestStore> stores() {
    return List.of(TestStore.EMBEDDED);
  }

  @Test
  void anExceptionWhoseMessageThrows() throws Exception {
    assertRedeliveredAfter(
        new IllegalStateException() {
          @Override
          public String getMessage() {
            throw new UnsupportedOperationException("a field that it formats is not loaded");
          }
        });
  }

  @Test
  void anExceptionWhoseCausesFormACircle() throws Exception {
    var first = new IllegalStateException("first");
    first.initCause(new IllegalStateException("second", first));
    assertRedeliveredAfter(first);
  }

  private void assertRedeliveredAfter(RuntimeException thrown) throws Exception {
    List<String> heard = new CopyOnWriteArrayList<>();
    session(node)
        .createConsumer(queue)
        .setMessageListener(
            message -> {
              heard.add(text(message));
              if (heard.size() == 1) {
                throw thrown;
              }
            });
    send(queue, "odd", "next");
    await().untilAsserted(() -> assertThat(heard).containsExactly("odd", "odd", "next"));
  }
}
