package io.reliablemessaging;

import org.jspecify.annotations.Nullable;

/** The provider cannot start as it is set up. Says what is wrong and what to do about it. */
public class ConfigurationException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final String problem;
  private final String cure;

  public ConfigurationException(String problem, String cure) {
    this(problem, cure, null);
  }

  public ConfigurationException(String problem, String cure, @Nullable Throwable cause) {
    super(problem + " " + cure, cause);
    this.problem = problem;
    this.cure = cure;
  }

  public String getProblem() {
    return problem;
  }

  public String getCure() {
    return cure;
  }
}
