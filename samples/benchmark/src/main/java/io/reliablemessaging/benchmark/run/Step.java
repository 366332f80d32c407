package io.reliablemessaging.benchmark.run;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.Profile;
import io.reliablemessaging.benchmark.workload.Workload;
import io.reliablemessaging.benchmark.workload.Workloads;
import java.util.List;

/** A workload in one profile and one listener mode. */
record Step(Workload workload, Profile profile, Acknowledge acknowledge) {

  static Step parse(String text) {
    String[] parts = text.split(":", 3);
    return new Step(
        Workloads.named(List.of(parts[0])).get(0),
        Profile.valueOf(parts[1]),
        Acknowledge.valueOf(parts[2]));
  }

  String encode() {
    return workload.name() + ":" + profile.name() + ":" + acknowledge.name();
  }

  /** Whether the two run the same code. */
  boolean repeats(Step other) {
    return workload.equals(other.workload) && acknowledge == other.acknowledge;
  }

  @Override
  public String toString() {
    return (profile == Profile.LOOPBACK ? "" : profile + " ")
        + workload.name()
        + (acknowledge == Acknowledge.DEFAULT ? "" : " (" + acknowledge + ")");
  }
}
