package io.reliablemessaging.samples.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.samples.transfer.billing.Billing;
import io.reliablemessaging.samples.transfer.shop.Shop;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.web.client.RestClient;

@ExtendWith(OutputCaptureExtension.class)
class TransferSampleTest {

  private static String url(ApplicationContext application) {
    return "http://127.0.0.1:" + application.getEnvironment().getProperty("local.server.port");
  }

  @Test
  void anOrderAtTheShopIsBilled(CapturedOutput output) {
    try (var billing = Billing.application().run("--server.port=0", "--rm.store.temporary=true");
        var shop =
            Shop.application()
                .run(
                    "--server.port=0",
                    "--rm.store.temporary=true",
                    "--BILLING_URL=" + url(billing))) {
      RestClient.create(url(shop)).post().uri("/orders/7").retrieve().toBodilessEntity();
      await()
          .atMost(Duration.ofSeconds(30))
          .untilAsserted(() -> assertThat(output).contains("Billing order 7"));
    }
  }
}
