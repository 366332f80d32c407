package io.reliablemessaging.boot;

import io.reliablemessaging.ReliableMessagingSettings;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;

final class ReliableMessagingHints implements RuntimeHintsRegistrar {

  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
    hints.resources().registerPattern("io/reliablemessaging/store/**/*.sql");
    BindableRuntimeHintsRegistrar.forTypes(ReliableMessagingSettings.class).registerHints(hints);
  }
}
