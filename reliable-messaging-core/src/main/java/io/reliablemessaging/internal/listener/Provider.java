package io.reliablemessaging.internal.listener;

import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.engine.Shards;
import io.reliablemessaging.internal.jms.ProviderMetaData;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.ConnectionMetaData;
import jakarta.jms.JMSException;
import java.io.Serializable;
import javax.naming.Referenceable;
import org.jspecify.annotations.Nullable;

/**
 * The JMS provider behind a connection factory.
 *
 * @param shards null for another provider, and behind a wrapper that hides it
 * @param failure why the factory gave no connection, which leaves its provider unknown
 */
public record Provider(boolean ours, @Nullable Shards shards, @Nullable Exception failure) {

  /** Asks a connection where the factory itself does not tell. */
  public static Provider of(ConnectionFactory factory) {
    Shards shards = Engines.find(factory);
    if (shards != null) {
      return new Provider(true, shards, null);
    }
    ConnectionFactory inner = Engines.unwrapped(factory);
    // The specification has a provider's own factory implement both. Such a factory is no wrapper
    // of ours, and its broker may be down, so no connection is opened.
    if (inner instanceof Referenceable && inner instanceof Serializable) {
      return new Provider(false, null, null);
    }
    try (Connection connection = inner.createConnection()) {
      ConnectionMetaData about = connection.getMetaData();
      return about instanceof ProviderMetaData own
          ? new Provider(true, own.shards(), null)
          : new Provider(ProviderMetaData.NAME.equals(about.getJMSProviderName()), null, null);
    } catch (JMSException | RuntimeException e) {
      return new Provider(false, null, e);
    }
  }
}
