package io.reliablemessaging.boot.internal.actuate;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.InvocationContext;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameter;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;

/**
 * Refuses an action that has a JSON field or query parameter of an unknown name. Boot would drop
 * it, and an action that has lost its filter applies to every message.
 *
 * <p>Boot matches them with the method's parameters by name, and Java has none named {@code for}.
 * So that one is passed on as {@code lasting}.
 */
final class ActionParameters implements OperationInvokerAdvisor {

  private static final String FOR = "for";
  private static final String LASTING = "lasting";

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
            .map(name -> name.equals(LASTING) ? FOR : name)
            .toList();
    return context -> {
      for (Map.Entry<String, Object> argument : context.getArguments().entrySet()) {
        // Only the path is an array. A parameter of its name would be lost, so it is not "name".
        if (!(argument.getValue() instanceof String[]) && !known.contains(argument.getKey())) {
          String error = "The parameter '%s' is not one of %s. Correct it or leave it out.";
          return QueuesEndpoint.failure(400, error.formatted(argument.getKey(), known));
        }
      }
      Map<String, Object> arguments = new HashMap<>(context.getArguments());
      arguments.computeIfAbsent(LASTING, name -> context.getArguments().get(FOR));
      SecurityContext caller =
          Objects.requireNonNull(context.resolveArgument(SecurityContext.class));
      return invoker.invoke(new InvocationContext(caller, arguments));
    };
  }
}
