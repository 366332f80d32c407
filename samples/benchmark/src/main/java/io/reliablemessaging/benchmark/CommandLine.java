package io.reliablemessaging.benchmark;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.convert.ConversionFailedException;

/**
 * Arguments of the form {@code --name=value}; the last of a name wins. A name with a dot is a
 * Spring property, and any other is one of the {@link Options}.
 */
public final class CommandLine {
  private static final String OPTIONS = "options";

  private final List<String> arguments;
  private final Map<String, String> values = new LinkedHashMap<>();

  public CommandLine(String... arguments) {
    this.arguments = List.of(arguments);
    for (String argument : arguments) {
      if (!argument.startsWith("--")) {
        throw new IllegalArgumentException("Write " + argument + " as --name=value");
      }
      String[] parts = argument.substring(2).split("=", 2);
      String name = parts[0].contains(".") ? parts[0] : OPTIONS + "." + parts[0];
      values.put(name, parts.length == 2 ? parts[1] : "true");
    }
  }

  public List<String> arguments() {
    return arguments;
  }

  public Options options() {
    try {
      return bind(OPTIONS, Options.class);
    } catch (BindException e) {
      if (e.getCause() instanceof UnboundConfigurationPropertiesException unknown) {
        ConfigurationProperty first = unknown.getUnboundProperties().iterator().next();
        throw new IllegalArgumentException("There is no option " + asOption(first), e);
      }
      ConfigurationProperty bad = e.getProperty();
      if (e.getCause() instanceof ConversionFailedException && bad != null) {
        throw new IllegalArgumentException(
            asOption(bad) + " cannot be '" + bad.getValue() + "'", e);
      }
      throw new IllegalArgumentException(
          NestedExceptionUtils.getMostSpecificCause(e).getMessage(), e);
    }
  }

  private static String asOption(ConfigurationProperty property) {
    return "--" + property.getName().getLastElement(ConfigurationPropertyName.Form.DASHED);
  }

  /** The arguments under the prefix, as a record; one that the record lacks is an error. */
  public <T> T bind(String prefix, Class<T> type) {
    return new Binder(new MapConfigurationPropertySource(values))
        .bindOrCreate(
            prefix, Bindable.of(type), new NoUnboundElementsBindHandler(BindHandler.DEFAULT));
  }

  /** Every argument by its full name, for the application's environment. */
  public Map<String, String> properties() {
    return values;
  }
}
