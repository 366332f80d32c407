package io.reliablemessaging.internal.admin;

import static io.reliablemessaging.MessageFilter.byError;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ErrorGroup;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ErrorGroupsTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          o.s.HttpClientErrorException$NotFound: 404 Not Found on GET "/orders/404" | o.s.HttpClientErrorException$NotFound: 404 Not Found on GET "/orders/#"
          o.s.ResponseStatusException: 503 SERVICE_UNAVAILABLE after 300 ms         | o.s.ResponseStatusException: 503 SERVICE_UNAVAILABLE after # ms
          o.s.HttpServerErrorException: 502 : [no body]                             | o.s.HttpServerErrorException: 502 : [no body]
          feign.FeignException: [429] during [GET] to [/orders/201]                 | feign.FeignException: [429] during [GET] to [/orders/#]
          IOException: Server returned HTTP response code: 500 for order 17         | IOException: Server returned HTTP response code: 500 for order #
          Failed: order 404 got HTTP 503                                            | Failed: order # got HTTP 503
          Failed: HTTP/1.1 404                                                      | Failed: HTTP/1.1 404
          Failed: {"status":409,"order":409}                                        | Failed: {"status":409,"order":#}
          Failed: (Status Code: 403; Request ID: 123e4567-e89b-12d3-a456-426614174000) | Failed: (Status Code: 403; Request ID: #)
          Failed: order 404 not found                                               | Failed: order # not found
          Failed: 250 items have the status 4711                                    | Failed: # items have the status #
          """)
  void onlyAnHttpStatusKeepsItsNumber(String error, String general) {
    assertThat(ErrorGroups.general(error)).isEqualTo(general);
  }

  @Test
  void theOtherGroupHoldsExactlyWhatTheLargestLeave() throws JMSException {
    try (var nodes = new TestNodes(TestStore.EMBEDDED)) {
      Engine engine = nodes.start();
      QueueAdmin admin = new StoreAdmin(engine);
      fill(engine, "q", 510);
      try (var client = new Client(engine, "q")) {
        for (int i = 0; i < 510; i++) {
          String error = i < 505 ? Character.toString('\u4e00' + i) : "common, and last";
          OnEachAdmin.fail(client, OnEachAdmin.rejected(error));
        }
      }

      List<ErrorGroup> groups = admin.errors("q");
      assertThat(groups).hasSize(501).startsWith(new ErrorGroup("rejected", ErrorGroup.OTHER, 6));
      assertThat(groups.get(1).error()).endsWith("common, and last");
      assertThat(admin.messages("q", byError(groups.get(0)), null, 50).messages()).hasSize(6);
      assertThat(admin.redrive("q", byError(groups.get(0)))).isEqualTo(6);
      assertThat(admin.errors("q")).isEqualTo(groups.subList(1, 501));
    }
  }
}
