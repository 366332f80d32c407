package io.reliablemessaging.boot.internal;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingSettings.Store;
import io.reliablemessaging.boot.internal.settings.SettingsReader;
import io.reliablemessaging.internal.transaction.HibernateTenants;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Picks the database that holds the queues. The embedded store is never a silent fallback. */
public record StoreChoice(Store settings, Environment environment, ListableBeanFactory beans) {

  private static final List<String> DATABASE_KEYS =
      List.of(
          "spring.datasource.url",
          "spring.datasource.jndi-name",
          "spring.datasource.hikari.jdbc-url");

  private static final String JPA_FACTORY = "jakarta.persistence.EntityManagerFactory";
  private static final String ADD_JDBC = "Add spring-boot-starter-jdbc and the database's driver";
  private static final String OR_EMBEDDED =
      ", or set rm.store.type=embedded to keep messages in a local file.";

  /** Returns null for the embedded store. */
  public @Nullable DataSource choose(
      ObjectProvider<DataSource> qualified, ObjectProvider<DataSource> any) {
    if (settings.getType() == Store.Type.EMBEDDED) {
      return null;
    }
    String[] names = BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, DataSource.class);
    if (names.length == 0) {
      checkThatEmbeddedIsMeant();
      return null;
    }
    DataSource chosen = (qualified.stream().findAny().isPresent() ? qualified : any).getIfUnique();
    if (chosen == null) {
      throw new ConfigurationException(
          "It is not clear which DataSource should hold the queues. The choices are: "
              + String.join(", ", names)
              + ".",
          "Mark exactly one with @ReliableMessagingDataSource or @Primary" + OR_EMBEDDED);
    }
    return chosen;
  }

  /** Where Hibernate routes the tenants, the provider's own connections must come from it too. */
  public DataSource forShards(@Nullable DataSource chosen) {
    if (chosen == null) {
      throw new ConfigurationException(
          "The application has a QueueShards bean, but its queues would be in the embedded store, which has no shards.",
          "Declare the DataSource that routes to the shards, and leave out rm.store.type=embedded.");
    }
    ClassLoader loader = StoreChoice.class.getClassLoader();
    if (!ClassUtils.isPresent(JPA_FACTORY, loader)) {
      return chosen;
    }
    return beans.getBeansOfType(ClassUtils.resolveClassName(JPA_FACTORY, loader)).values().stream()
        .map(factory -> HibernateTenants.of(factory, chosen))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(chosen);
  }

  private void checkThatEmbeddedIsMeant() {
    if (settings.getType() == Store.Type.DATASOURCE) {
      throw new ConfigurationException(
          "rm.store.type is datasource, but the application has no DataSource.",
          ADD_JDBC + " and set spring.datasource.url" + OR_EMBEDDED);
    }
    for (String key : DATABASE_KEYS) {
      if (SettingsReader.isSet(environment, key)) {
        throw new ConfigurationException(
            key
                + " is set, but the application has no DataSource, so messages would go to the embedded store instead of that database.",
            ADD_JDBC + OR_EMBEDDED);
      }
    }
    if (!settings.isTemporary() && !SettingsReader.isSet(environment, "rm.store.directory")) {
      checkThatTheDiskLasts();
    }
  }

  private void checkThatTheDiskLasts() {
    String cure =
        ADD_JDBC
            + " and set spring.datasource.url, or choose the embedded store with rm.store.type=embedded and point rm.store.directory at a persistent volume.";
    CloudPlatform platform = CloudPlatform.getActive(environment);
    if (platform != null && platform != CloudPlatform.NONE) {
      throw new ConfigurationException(
          "The application runs on "
              + platform
              + " with no DataSource, so messages would go to the embedded store, on a disk that is lost with the container.",
          cure);
    }
    Path directory = settings.getDirectory().toAbsolutePath();
    if (new ContainerDisk(Path.of("/"), environment.getProperty("container")).loses(directory)) {
      throw new ConfigurationException(
          "The application runs in a container with no DataSource, so messages would go to the embedded store in "
              + directory
              + ", which is on no volume and is lost with the container.",
          cure + " A volume mounted at " + directory + " needs no setting.");
    }
  }
}
