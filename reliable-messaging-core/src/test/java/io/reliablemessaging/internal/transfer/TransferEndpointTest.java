package io.reliablemessaging.internal.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.transfer.Reply.Refusal;
import io.reliablemessaging.internal.transfer.Request.Entry;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TransferEndpointTest {

  private static byte[] request(String queue, long first, byte[]... messages) {
    return new Request(
            queue, 1, 2, first, Stream.of(messages).map(data -> new Entry(0, 0, data)).toList())
        .encode();
  }

  private static byte[] data(String text) throws JMSException {
    return TestNodes.message("out", text, 4, 0, 0).data();
  }

  @ParameterizedTest
  @EnumSource
  void copiesOfARequestThatRaceAreStoredOnce(TestStore store) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(4);
    try (var nodes = new TestNodes(store)) {
      Engine far = nodes.start(TwoSystems::receiving);
      for (int i = 0; i < 10; i++) {
        byte[] body = request("in", i + 1, data(Integer.toString(i)));
        List<CompletableFuture<Integer>> statuses =
            Stream.generate(
                    () ->
                        CompletableFuture.supplyAsync(
                            () ->
                                far.transferEndpoint()
                                    .receive(TransferEndpoint.PATH, body)
                                    .status(),
                            threads))
                .limit(4)
                .toList();
        assertThat(statuses.stream().map(CompletableFuture::join))
            .contains(200)
            .isSubsetOf(200, 409);
      }
      assertThat(TwoSystems.drain(far)).isEqualTo(TwoSystems.numbers(10));
    } finally {
      threads.shutdown();
    }
  }

  @Test
  void whatIsNotAMessageIsRefusedAndItsNeighboursAreStored() throws Exception {
    try (var nodes = new TestNodes(TestStore.EMBEDDED)) {
      Engine far = nodes.start(TwoSystems::receiving);
      byte[] outranking = data("priority 99");
      outranking[3] = 99;
      byte[] body = request("in", 1, data("a"), new byte[] {1, 2, 3}, outranking, data("b"));
      for (int time = 0; time < 2; time++) {
        Reply reply =
            Reply.decode(far.transferEndpoint().receive(TransferEndpoint.PATH, body).body());
        assertThat(reply.reached()).isEqualTo(4);
        assertThat(reply.refusals())
            .isEqualTo(Map.of(2L, Refusal.UNREADABLE, 3L, Refusal.UNREADABLE));
      }
      assertThat(TwoSystems.drain(far)).containsExactly("a", "b");
    }
  }

  @Test
  void aBrokenRequestOrAClosedQueueStoresNothing() throws Exception {
    try (var nodes = new TestNodes(TestStore.EMBEDDED)) {
      Engine far = nodes.start(TwoSystems::receiving);
      TransferEndpoint endpoint = far.transferEndpoint();
      byte[] whole = request("in", 1, data("a"), data("b"));
      for (int length = 0; length < whole.length; length++) {
        assertThat(endpoint.receive(TransferEndpoint.PATH, Arrays.copyOf(whole, length)).status())
            .isEqualTo(400);
      }
      byte[] newer = whole.clone();
      newer[3] = 2;
      assertThat(endpoint.receive(TransferEndpoint.PATH, newer).status()).isEqualTo(400);
      far.queue("private");
      for (String queue : List.of("private", "DLQ", "unknown", "temporary:x", "")) {
        assertThat(endpoint.receive(TransferEndpoint.PATH, request(queue, 1, data("a"))).status())
            .isEqualTo(403);
      }
      assertThat(far.catalog().known())
          .extracting(QueueEntry::name)
          .containsOnly("in", "DLQ", "private");
      assertThat(TwoSystems.drain(far)).isEmpty();
    }
  }
}
