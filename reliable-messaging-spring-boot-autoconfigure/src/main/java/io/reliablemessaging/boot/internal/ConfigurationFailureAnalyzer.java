package io.reliablemessaging.boot.internal;

import io.reliablemessaging.ConfigurationException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.annotation.Order;

/** Goes before Boot's analyzers, which would explain only the exception's cause. */
@Order(0)
public final class ConfigurationFailureAnalyzer
    extends AbstractFailureAnalyzer<ConfigurationException> {

  @Override
  protected FailureAnalysis analyze(Throwable rootFailure, ConfigurationException cause) {
    return new FailureAnalysis(cause.getProblem(), cause.getCure(), cause);
  }
}
