package io.reliablemessaging.benchmark.report;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.Figure;
import io.reliablemessaging.benchmark.Profile;
import io.reliablemessaging.benchmark.Provider;

/** A figure, and what it was measured on. */
public record Sample(
    Provider provider, Profile profile, String workload, Acknowledge acknowledge, Figure figure) {

  boolean isOf(Provider otherProvider, Profile otherProfile) {
    return provider == otherProvider && profile == otherProfile;
  }
}
