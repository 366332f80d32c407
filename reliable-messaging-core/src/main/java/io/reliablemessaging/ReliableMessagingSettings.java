package io.reliablemessaging;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;

/**
 * Everything that can be set on a node. Each property is the {@code rm.*} key of the same name in
 * the configuration reference. Change nothing after handing the settings to a connection factory.
 */
public final class ReliableMessagingSettings {

  private boolean enabled = true;
  private boolean primary;
  private String systemName = "rm";
  private @Nullable String applicationName;
  private boolean autoCreateQueues = true;
  private List<String> trustedPackages = new ArrayList<>();
  private final Store store = new Store();
  private final Sweeper sweeper = new Sweeper();
  private final Producer producer = new Producer();
  private final Transfer transfer = new Transfer();
  private final QueueSettings defaults = new QueueSettings();
  private final Map<String, QueueSettings> queues = new LinkedHashMap<>();
  private final Map<String, QueueSettings> topics = new LinkedHashMap<>();
  private final Map<String, ScheduleSettings> schedules = new LinkedHashMap<>();

  public boolean isEnabled() {
    return enabled;
  }

  public void setEnabled(boolean enabled) {
    this.enabled = enabled;
  }

  public boolean isPrimary() {
    return primary;
  }

  public void setPrimary(boolean primary) {
    this.primary = primary;
  }

  public String getSystemName() {
    return systemName;
  }

  public void setSystemName(String systemName) {
    this.systemName = systemName;
  }

  public @Nullable String getApplicationName() {
    return applicationName;
  }

  public void setApplicationName(@Nullable String applicationName) {
    this.applicationName = applicationName;
  }

  public boolean isAutoCreateQueues() {
    return autoCreateQueues;
  }

  public void setAutoCreateQueues(boolean autoCreateQueues) {
    this.autoCreateQueues = autoCreateQueues;
  }

  public List<String> getTrustedPackages() {
    return trustedPackages;
  }

  public void setTrustedPackages(List<String> trustedPackages) {
    this.trustedPackages = trustedPackages;
  }

  public Store getStore() {
    return store;
  }

  public Sweeper getSweeper() {
    return sweeper;
  }

  public Producer getProducer() {
    return producer;
  }

  public Transfer getTransfer() {
    return transfer;
  }

  public QueueSettings getDefaults() {
    return defaults;
  }

  public Map<String, QueueSettings> getQueues() {
    return queues;
  }

  public Map<String, QueueSettings> getTopics() {
    return topics;
  }

  public Map<String, ScheduleSettings> getSchedules() {
    return schedules;
  }

  /** Returns the schedule that has this name as its key, adding it at the first mention. */
  public ScheduleSettings schedule(String name) {
    return schedules.computeIfAbsent(name, key -> new ScheduleSettings());
  }

  /** Returns the settings of a queue, and declares the queue if this is its first mention. */
  public QueueSettings queue(String name) {
    return queues.computeIfAbsent(name, key -> new QueueSettings());
  }

  /** Returns the settings of a topic's subscriptions, adding empty ones at the first mention. */
  public QueueSettings topic(String name) {
    return topics.computeIfAbsent(name, key -> new QueueSettings());
  }

  /** Where messages are kept: {@code rm.store.*}. */
  public static final class Store {

    /** Which store to use. */
    public enum Type {
      /** The application's database if it has one, else the embedded store. */
      AUTO,
      /** SQLite files in the store directory. */
      EMBEDDED,
      /** The application's database. */
      DATASOURCE
    }

    /** Who creates and migrates the tables. */
    public enum InitializeSchema {
      /** The provider, at start-up. */
      ALWAYS,
      /** Someone else; the provider only checks the version. */
      NEVER
    }

    private Type type = Type.AUTO;
    private Path directory = Path.of("rm-data");
    private boolean temporary;
    private InitializeSchema initializeSchema = InitializeSchema.ALWAYS;
    private DataSize maxBytes = DataSize.ofGigabytes(100);
    private int maxConnections = 4;
    private Duration statementTimeout = Duration.ofSeconds(30);
    private Duration lease = Duration.ofSeconds(15);
    private Duration pollInterval = Duration.ofMillis(100);

    private Store() {}

    public Type getType() {
      return type;
    }

    public void setType(Type type) {
      this.type = type;
    }

    public Path getDirectory() {
      return directory;
    }

    public void setDirectory(Path directory) {
      this.directory = directory;
    }

    public boolean isTemporary() {
      return temporary;
    }

    public void setTemporary(boolean temporary) {
      this.temporary = temporary;
    }

    public InitializeSchema getInitializeSchema() {
      return initializeSchema;
    }

    public void setInitializeSchema(InitializeSchema initializeSchema) {
      this.initializeSchema = initializeSchema;
    }

    public DataSize getMaxBytes() {
      return maxBytes;
    }

    public void setMaxBytes(DataSize maxBytes) {
      this.maxBytes = maxBytes;
    }

    public int getMaxConnections() {
      return maxConnections;
    }

    public void setMaxConnections(int maxConnections) {
      this.maxConnections = maxConnections;
    }

    public Duration getStatementTimeout() {
      return statementTimeout;
    }

    public void setStatementTimeout(Duration statementTimeout) {
      this.statementTimeout = statementTimeout;
    }

    public Duration getLease() {
      return lease;
    }

    public void setLease(Duration lease) {
      this.lease = lease;
    }

    public Duration getPollInterval() {
      return pollInterval;
    }

    public void setPollInterval(Duration pollInterval) {
      this.pollInterval = pollInterval;
    }
  }

  /** Removal of delivered messages: {@code rm.sweeper.*}. */
  public static final class Sweeper {

    private Duration interval = Duration.ofSeconds(10);

    private Sweeper() {}

    public Duration getInterval() {
      return interval;
    }

    public void setInterval(Duration interval) {
      this.interval = interval;
    }
  }

  /** Sending: {@code rm.producer.*}. */
  public static final class Producer {

    private int poolSize = 2;
    private boolean async;
    private DataSize windowSize = DataSize.ofMegabytes(1);
    private DataSize maxMessageSize = DataSize.ofMegabytes(16);

    private Producer() {}

    public int getPoolSize() {
      return poolSize;
    }

    public void setPoolSize(int poolSize) {
      this.poolSize = poolSize;
    }

    public boolean isAsync() {
      return async;
    }

    public void setAsync(boolean async) {
      this.async = async;
    }

    public DataSize getWindowSize() {
      return windowSize;
    }

    public void setWindowSize(DataSize windowSize) {
      this.windowSize = windowSize;
    }

    public DataSize getMaxMessageSize() {
      return maxMessageSize;
    }

    public void setMaxMessageSize(DataSize maxMessageSize) {
      this.maxMessageSize = maxMessageSize;
    }
  }

  /** Transfer between systems: {@code rm.transfer.*}. */
  public static final class Transfer {

    private List<String> tokens = new ArrayList<>();
    private boolean allowPlainHttp;

    private Transfer() {}

    public List<String> getTokens() {
      return tokens;
    }

    public void setTokens(List<String> tokens) {
      this.tokens = tokens;
    }

    public boolean isAllowPlainHttp() {
      return allowPlainHttp;
    }

    public void setAllowPlainHttp(boolean allowPlainHttp) {
      this.allowPlainHttp = allowPlainHttp;
    }
  }
}
