package io.reliablemessaging.boot.internal.actuate;

import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/** Tells a native image about the dashboard's files and the answers that are typed as Object. */
final class QueuesEndpointHints implements RuntimeHintsRegistrar {

  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
    hints
        .resources()
        .registerPattern(Dashboard.DIRECTORY + "*")
        .registerPattern(Dashboard.UPLOT_POM)
        .registerPattern(Dashboard.UPLOT_DIRECTORY + "*/dist/*min*");
    new BindingReflectionHintsRegistrar()
        .registerReflectionHints(hints.reflection(), Views.class.getDeclaredClasses());
  }
}
