package io.reliablemessaging.boot.internal.actuate;

import java.util.EnumSet;
import java.util.HashSet;
import java.util.Set;
import org.springframework.boot.actuate.endpoint.Show;
import org.springframework.boot.context.properties.ConfigurationProperties;

/** Settings of the queues endpoint, beside Boot's own {@code access}. */
@ConfigurationProperties("management.endpoint.queues")
public class QueuesEndpointProperties {

  /** When to show message bodies, property values and error texts. */
  private Show showValues = Show.NEVER;

  /** Roles that see values when show-values is when-authorized. Empty means any signed-in user. */
  private Set<String> roles = new HashSet<>();

  /** Actions that callers may use once access is unrestricted. All of them unless set. */
  private Set<Action> allowedActions = EnumSet.allOf(Action.class);

  public Show getShowValues() {
    return showValues;
  }

  public void setShowValues(Show showValues) {
    this.showValues = showValues;
  }

  public Set<String> getRoles() {
    return roles;
  }

  public void setRoles(Set<String> roles) {
    this.roles = roles;
  }

  public Set<Action> getAllowedActions() {
    return allowedActions;
  }

  public void setAllowedActions(Set<Action> allowedActions) {
    this.allowedActions = allowedActions;
  }

  /** What a call can change. */
  public enum Action {
    PAUSE,
    RESUME,
    REDRIVE,
    REPLAY,
    RELEASE,
    PURGE,
    MOVE,
    SWEEP,
    DELETE
  }
}
