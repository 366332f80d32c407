package io.reliablemessaging.internal.transfer;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.transfer.TwoSystems.awaitForwarded;
import static io.reliablemessaging.internal.transfer.TwoSystems.eventually;
import static io.reliablemessaging.internal.transfer.TwoSystems.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

class HttpsTest {

  private static final String PASSWORD = "test-password";

  private final Logger forwarderLog = (Logger) LoggerFactory.getLogger(Forwarder.class);
  private final List<String> warnings = new CopyOnWriteArrayList<>();
  private SSLContext usual;

  @BeforeEach
  void recordWarnings() throws Exception {
    usual = SSLContext.getDefault();
    var appender =
        new AppenderBase<ILoggingEvent>() {
          @Override
          protected void append(ILoggingEvent event) {
            if (event.getLevel() == Level.WARN) {
              warnings.add(event.getFormattedMessage());
            }
          }
        };
    appender.start();
    forwarderLog.addAppender(appender);
  }

  @AfterEach
  void restoreTheJvm() {
    SSLContext.setDefault(usual);
    forwarderLog.detachAndStopAllAppenders();
  }

  @Test
  void messagesWaitUntilTheTargetsCertificateIsTrusted(@TempDir Path directory) throws Exception {
    SSLContext selfSigned = selfSigned(directory.resolve("keys.p12"));
    try (var systems = new TwoSystems(TestStore.EMBEDDED, far -> {}, selfSigned)) {
      Engine distrustful = systems.startNear();
      fill(distrustful, "out", 20);
      eventually(() -> !warnings.isEmpty());

      assertThat(warnings.get(0))
          .contains("https://127.0.0.1:", "certification path", "trust store")
          .doesNotContain(TwoSystems.TOKEN);
      assertThat(systems.requests).hasValue(0);
      assertThat(count(distrustful, "out", State.READY)).isEqualTo(20);
      distrustful.close();

      SSLContext.setDefault(selfSigned);
      awaitForwarded(systems.startNear(), 20);
      assertThat(systems.arrived()).isEqualTo(numbers(20));
    }
  }

  /** Presents a new certificate for the loopback address, and trusts that one alone. */
  private static SSLContext selfSigned(Path file) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=target"));
    command.addAll(List.of("-ext", "san=ip:127.0.0.1"));
    command.addAll(List.of("-keystore", file.toString(), "-storepass", PASSWORD));
    Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(keytool.getInputStream().readAllBytes());
    assertThat(keytool.waitFor()).as(output).isZero();

    KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(store, PASSWORD.toCharArray());
    var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    return context;
  }
}
