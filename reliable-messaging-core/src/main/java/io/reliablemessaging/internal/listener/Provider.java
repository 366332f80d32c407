package io.reliablemessaging.internal.listener;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.jms.ProviderMetaData;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.ConnectionMetaData;
import jakarta.jms.JMSException;
import java.io.Serializable;
import javax.naming.Referenceable;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * What is behind a container's connection factory.
 *
 * @param known false if the factory could not be asked
 * @param engine null for another provider, and behind a wrapper that hides it
 */
record Provider(boolean known, boolean ours, @Nullable Engine engine) {

  private static final Log log = LogFactory.getLog(Provider.class);
  private static final Provider OTHER = new Provider(true, false, null);

  /** Asks a connection where the factory itself does not tell. */
  static Provider behind(ConnectionFactory factory) {
    Engine engine = Engines.behind(factory);
    if (engine != null) {
      return new Provider(true, true, engine);
    }
    ConnectionFactory inner = Engines.unwrapped(factory);
    // What the specification asks of a provider's own factory, whose broker may be down.
    if (inner instanceof Referenceable && inner instanceof Serializable) {
      return OTHER;
    }
    try (Connection connection = inner.createConnection()) {
      ConnectionMetaData about = connection.getMetaData();
      return about instanceof ProviderMetaData own
          ? new Provider(true, true, own.engine())
          : new Provider(true, ProviderMetaData.NAME.equals(about.getJMSProviderName()), null);
    } catch (JMSException | RuntimeException e) {
      log.warn(
          "A %s gave no connection, so its listener is set up when the first message shows who the provider is: %s"
              .formatted(inner.getClass().getName(), e));
      return new Provider(false, false, null);
    }
  }
}
