package io.reliablemessaging.boot.internal;

import com.zaxxer.hikari.HikariConfig;
import io.reliablemessaging.ReliableMessagingSettings;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;
import org.springframework.jdbc.datasource.ConnectionHolder;

public final class ReliableMessagingHints implements RuntimeHintsRegistrar {

  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
    hints.resources().registerPattern("io/reliablemessaging/store/**/*.sql");
    BindableRuntimeHintsRegistrar.forTypes(ReliableMessagingSettings.class).registerHints(hints);
    hints
        .reflection()
        .registerType(
            ConnectionHolder.class,
            type -> type.withMethod("isTransactionActive", List.of(), ExecutableMode.INVOKE));
    // HikariCP copies a configuration field by field.
    hints.reflection().registerType(HikariConfig.class, MemberCategory.ACCESS_DECLARED_FIELDS);
  }
}
