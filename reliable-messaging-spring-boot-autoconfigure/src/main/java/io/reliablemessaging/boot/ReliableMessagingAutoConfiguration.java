package io.reliablemessaging.boot;

import io.micrometer.observation.ObservationRegistry;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueShards;
import io.reliablemessaging.QueueSweeper;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.boot.internal.DefaultBeans;
import io.reliablemessaging.boot.internal.OnEnabledCondition;
import io.reliablemessaging.boot.internal.ReliableMessagingHints;
import io.reliablemessaging.boot.internal.SliceImports;
import io.reliablemessaging.boot.internal.StoreChoice;
import io.reliablemessaging.boot.internal.client.ClientPostProcessor;
import io.reliablemessaging.boot.internal.relay.Relays;
import io.reliablemessaging.boot.internal.settings.SettingsReader;
import io.reliablemessaging.internal.jms.RmQueueClient;
import io.reliablemessaging.internal.transaction.TransactionWatcher;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.ExceptionListener;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import javax.sql.DataSource;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.PropertyMapper;
import org.springframework.boot.jms.autoconfigure.JmsAutoConfiguration;
import org.springframework.boot.jms.autoconfigure.JmsProperties;
import org.springframework.boot.jms.autoconfigure.JndiConnectionFactoryAutoConfiguration;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.jms.core.JmsOperations;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.jms.support.converter.SimpleMessageConverter;
import org.springframework.jms.support.destination.DestinationResolver;
import org.springframework.transaction.ConfigurableTransactionManager;

/**
 * The connection factory, its template, its client and its sweeper. Imported by itself, it also
 * brings all that {@link AutoConfigureReliableMessaging} does.
 */
@AutoConfiguration(
    before = JmsAutoConfiguration.class,
    after = JndiConnectionFactoryAutoConfiguration.class,
    afterName = {
      "org.springframework.boot.activemq.autoconfigure.ActiveMQAutoConfiguration",
      "org.springframework.boot.artemis.autoconfigure.ArtemisAutoConfiguration",
      "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration"
    })
@Conditional(OnEnabledCondition.class)
@EnableConfigurationProperties(JmsProperties.class)
@Import({DefaultBeans.class, ClientPostProcessor.class, SliceImports.Completion.class})
@ImportRuntimeHints(ReliableMessagingHints.class)
public final class ReliableMessagingAutoConfiguration {

  @Bean
  @ConditionalOnMissingBean
  ReliableMessagingSettings rmSettings(
      ConfigurableEnvironment environment, ConfigurableListableBeanFactory beans) {
    ReliableMessagingSettings settings = SettingsReader.read(environment, beans);
    if (AutoConfigurationPackages.has(beans)) {
      Set<String> trusted = new LinkedHashSet<>(settings.getTrustedPackages());
      AutoConfigurationPackages.get(beans).stream()
          .filter(name -> !name.isEmpty())
          .forEach(trusted::add);
      settings.setTrustedPackages(List.copyOf(trusted));
    }
    return settings;
  }

  /**
   * Deliberately not a Lifecycle: closed as a bean, it outlives the listeners, the web server and
   * every bean that sends, and keeps its lease while the context is paused.
   */
  @Bean(DefaultBeans.FACTORY)
  @Lazy(false)
  @DependsOnDatabaseInitialization
  @ConditionalOnMissingBean(name = DefaultBeans.FACTORY)
  ReliableMessagingConnectionFactory rmConnectionFactory(
      ReliableMessagingSettings settings,
      @ReliableMessagingDataSource ObjectProvider<DataSource> qualifiedCandidates,
      ObjectProvider<DataSource> allCandidates,
      ObjectProvider<ExceptionListener> exceptionListeners,
      ObjectProvider<QueueShards> shardBeans,
      Environment environment,
      ListableBeanFactory beans) {
    StoreChoice choice = new StoreChoice(settings.getStore(), environment, beans);
    DataSource dataSource = choice.choose(qualifiedCandidates, allCandidates);
    QueueShards shards = shardBeans.getIfAvailable();
    var factory =
        shards == null
            ? new ReliableMessagingConnectionFactory(settings, dataSource)
            : new ReliableMessagingConnectionFactory(
                settings, choice.forShards(dataSource), shards);
    // Looked up late, since the listener may itself depend on the factory.
    factory.setExceptionListener(
        failure -> exceptionListeners.ifUnique(listener -> listener.onException(failure)));
    return factory;
  }

  @Bean(DefaultBeans.TEMPLATE)
  @ConditionalOnMissingBean(name = DefaultBeans.TEMPLATE)
  JmsTemplate rmJmsTemplate(
      ReliableMessagingConnectionFactory factory,
      JmsProperties properties,
      ObjectProvider<MessageConverter> applicationConverters,
      @Qualifier(ClientPostProcessor.CONVERTER) ObjectProvider<MessageConverter> ownConverter,
      ObjectProvider<DestinationResolver> resolvers,
      ObjectProvider<ObservationRegistry> registries) {
    JmsTemplate template = template(factory, properties);
    converter(applicationConverters, ownConverter).ifPresent(template::setMessageConverter);
    PropertyMapper map = PropertyMapper.get();
    map.from(resolvers::getIfUnique).to(template::setDestinationResolver);
    map.from(registries::getIfUnique).to(template::setObservationRegistry);
    return template;
  }

  /**
   * Made even if nothing asks for it, or the application has a client of its own: the factory hands
   * out the same object, which must convert as the template does.
   */
  @Bean
  @Fallback
  @Lazy(false)
  @ConditionalOnMissingBean(name = "rmQueueClient")
  QueueClient rmQueueClient(
      ReliableMessagingConnectionFactory factory,
      @Qualifier(DefaultBeans.TEMPLATE) JmsOperations operations,
      ObjectProvider<MessageConverter> applicationConverters,
      @Qualifier(ClientPostProcessor.CONVERTER) ObjectProvider<MessageConverter> ownConverter,
      ObjectProvider<ObservationRegistry> registries) {
    // A proxy or a mock of the template may show no converter.
    MessageConverter converter =
        Optional.ofNullable(
                operations instanceof JmsTemplate template ? template.getMessageConverter() : null)
            .or(() -> converter(applicationConverters, ownConverter))
            .orElseGet(SimpleMessageConverter::new);
    var client = (RmQueueClient) factory.getQueueClient();
    client.configure(converter, registries.getIfUnique());
    return client;
  }

  private static Optional<MessageConverter> converter(
      ObjectProvider<MessageConverter> application, ObjectProvider<MessageConverter> own) {
    return Optional.ofNullable(application.getIfUnique())
        .or(() -> Optional.ofNullable(own.getIfUnique()));
  }

  /** Boot gives listener beans only to the transaction managers that it makes itself. */
  @Bean
  static BeanPostProcessor rmTransactionManagerPostProcessor() {
    return new BeanPostProcessor() {
      @Override
      public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof ConfigurableTransactionManager manager) {
          TransactionWatcher.watch(manager);
        }
        return bean;
      }
    };
  }

  @Bean
  Relays rmRelays(
      ReliableMessagingConnectionFactory factory,
      ReliableMessagingSettings settings,
      ListableBeanFactory beans) {
    return new Relays(factory, settings, beans);
  }

  /** The factory owns the sweeper and stops it. */
  @Bean(destroyMethod = "")
  @ConditionalOnMissingBean
  QueueSweeper rmQueueSweeper(ReliableMessagingConnectionFactory factory) {
    return factory.getQueueSweeper();
  }

  /** Applies spring.jms.template.* as Boot does, which has no public configurer for templates. */
  private static JmsTemplate template(ConnectionFactory factory, JmsProperties properties) {
    JmsTemplate template = new JmsTemplate(factory);
    JmsProperties.Template given = properties.getTemplate();
    template.setPubSubDomain(properties.isPubSubDomain());
    template.setSessionAcknowledgeMode(given.getSession().getAcknowledgeMode().getMode());
    template.setSessionTransacted(given.getSession().isTransacted());
    template.setExplicitQosEnabled(given.determineQosEnabled());
    PropertyMapper map = PropertyMapper.get();
    map.from(given.getDefaultDestination()).to(template::setDefaultDestinationName);
    map.from(given.getDeliveryMode())
        .as(JmsProperties.DeliveryMode::getValue)
        .to(template::setDeliveryMode);
    map.from(given.getPriority()).to(template::setPriority);
    map.from(given.getDeliveryDelay()).as(Duration::toMillis).to(template::setDeliveryDelay);
    map.from(given.getTimeToLive()).as(Duration::toMillis).to(template::setTimeToLive);
    map.from(given.getReceiveTimeout()).as(Duration::toMillis).to(template::setReceiveTimeout);
    return template;
  }
}
