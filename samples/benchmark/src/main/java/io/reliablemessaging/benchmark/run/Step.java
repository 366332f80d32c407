package io.reliablemessaging.benchmark.run;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.workload.Workload;
import io.reliablemessaging.benchmark.workload.Workloads;
import java.util.List;

/** A workload in one listener mode. */
record Step(Workload workload, Acknowledge acknowledge) {

  static Step parse(String text) {
    String[] parts = text.split(":", 2);
    return new Step(Workloads.named(List.of(parts[0])).get(0), Acknowledge.valueOf(parts[1]));
  }

  String encode() {
    return workload.name() + ":" + acknowledge.name();
  }

  @Override
  public String toString() {
    return workload.name() + (acknowledge == Acknowledge.DEFAULT ? "" : " (" + acknowledge + ")");
  }
}
