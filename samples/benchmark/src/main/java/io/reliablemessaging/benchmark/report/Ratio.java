package io.reliablemessaging.benchmark.report;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Our median beside the best peer's.
 *
 * @param target the multiple of the peer to reach, if there is one
 */
record Ratio(Sample ours, Sample peer, @Nullable Double target) {

  /** Over 1 when we are ahead, for times as for rates. */
  double value() {
    return ours.figure().unit().timesBetter(ours.figure().value(), peer.figure().value());
  }

  boolean missesTarget() {
    return target != null && value() < target;
  }

  static String format(double multiple) {
    return String.format(Locale.ROOT, "%.2fx", multiple);
  }
}
