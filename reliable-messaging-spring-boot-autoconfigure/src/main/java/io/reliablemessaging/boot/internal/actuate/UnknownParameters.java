package io.reliablemessaging.boot.internal.actuate;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.InvocationContext;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameter;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;

/**
 * Refuses an action that has a JSON field or query parameter of an unknown name. Boot would drop
 * it, and an action that has lost its filter applies to every message.
 */
final class UnknownParameters implements OperationInvokerAdvisor {

  @Override
  public OperationInvoker apply(
      EndpointId id, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
    if (type == OperationType.READ || !id.equals(EndpointId.of(QueuesEndpoint.ID))) {
      return invoker;
    }
    // The mandatory ones are the caller and the path.
    List<String> known =
        parameters.stream()
            .filter(parameter -> !parameter.isMandatory())
            .map(OperationParameter::getName)
            .toList();
    return context -> {
      String unknown = firstUnknown(context, known);
      return unknown == null
          ? invoker.invoke(context)
          : QueuesEndpoint.failure(
              400,
              "The parameter '%s' is not one of %s. Correct it or leave it out."
                  .formatted(unknown, known));
    };
  }

  private static @Nullable String firstUnknown(InvocationContext context, List<String> known) {
    // Only the path is an array. It hides a parameter of its own name, so it is not called "name".
    return context.getArguments().entrySet().stream()
        .filter(argument -> !(argument.getValue() instanceof String[]))
        .map(Map.Entry::getKey)
        .filter(name -> !known.contains(name))
        .findFirst()
        .orElse(null);
  }
}
