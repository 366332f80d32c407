package io.reliablemessaging.listener;

import io.reliablemessaging.internal.listener.ListenerSetup;
import io.reliablemessaging.internal.listener.ReliableListenerContainer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.config.JmsListenerEndpoint;
import org.springframework.jms.listener.DefaultMessageListenerContainer;

/**
 * Spring's container factory, with containers that spend less time on each message and stop at
 * once. Its listeners have their guarantees with or without Spring Boot. Without Boot, set a {@link
 * JsonMessageConverter} on it for JSON.
 *
 * <p>Listeners start under lazy initialization, but a bean marked {@code @Lazy} listens from its
 * first use. A {@code @Bean} method's declared type may hide the listener method if the listener's
 * class is in the application's packages. One node's containers may share a client id. On a
 * container that is a bean, a concurrency above one comes before the {@code rm.*} values.
 *
 * <p>The delegate of a {@code MessageListenerAdapter} counts as the listener, and reads JSON unless
 * the adapter is a subclass or has a converter. Among overloads, the payload's simple type name
 * chooses. It has only at least once if it has overloads or a reply, or the adapter is a subclass.
 *
 * <p>The connection factory may be wrapped. Unless the wrapper's target can be read, as that of
 * pooled-jms or a {@code CachingConnectionFactory} can, start-up opens a connection for each
 * listener and asks who the provider is, even of a broker and with auto-startup off. If the wrapper
 *
 * <ul>
 *   <li>replaces the connection's metadata, its listeners get transacted sessions and nothing else,
 *       with a warning. If it names another provider, they are left as they are;
 *   <li>replaces the messages, each fails with advice until it is dead-lettered;
 *   <li>gives no connection at start-up, its listeners get transacted sessions, and the rest with
 *       their first message. What would have stopped start-up then fails each message. With a
 *       transaction manager they are left as they are.
 * </ul>
 */
public class ReliableListenerContainerFactory extends DefaultJmsListenerContainerFactory
    implements BeanFactoryAware {

  private @Nullable BeanFactory beans;

  @Override
  public void setBeanFactory(BeanFactory beans) {
    this.beans = beans;
  }

  @Override
  protected DefaultMessageListenerContainer createContainerInstance() {
    return new ReliableListenerContainer();
  }

  @Override
  public DefaultMessageListenerContainer createListenerContainer(JmsListenerEndpoint endpoint) {
    DefaultMessageListenerContainer container = super.createListenerContainer(endpoint);
    new ListenerSetup(beans).apply(container, endpoint, this);
    return container;
  }
}
