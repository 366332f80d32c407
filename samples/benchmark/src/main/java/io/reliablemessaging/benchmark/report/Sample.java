package io.reliablemessaging.benchmark.report;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.Figure;
import io.reliablemessaging.benchmark.Provider;

/** A figure, and what it was measured on. */
public record Sample(Provider provider, String workload, Acknowledge acknowledge, Figure figure) {

  boolean isOf(Provider other, String otherWorkload) {
    return provider == other && workload.equals(otherWorkload);
  }
}
