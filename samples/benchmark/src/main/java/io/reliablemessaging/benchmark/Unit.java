package io.reliablemessaging.benchmark;

import java.util.Locale;

/** What a figure counts, and which direction is good. */
public enum Unit {
  RATE("%,.0f/s", true),
  PERCENT("%,.0f%%", true),
  MICROSECONDS("%,.0f µs", false),
  MILLISECONDS("%,.0f ms", false),
  BYTES("%,.0f B", false),
  MULTIPLE("%.2fx", false),
  MEGABYTES("%,.1f MB", false),
  PERCENT_OF_A_CORE("%.1f%% of a core", false),
  OVERHEAD_RATE("%,.1f/s", false);

  private final String pattern;
  private final boolean higherIsBetter;

  Unit(String pattern, boolean higherIsBetter) {
    this.pattern = pattern;
    this.higherIsBetter = higherIsBetter;
  }

  public boolean higherIsBetter() {
    return higherIsBetter;
  }

  /** How many times better the value is than the other one; under 1 if it is worse. */
  public double timesBetter(double value, double other) {
    return higherIsBetter ? value / other : other / value;
  }

  public String format(double value) {
    return String.format(Locale.ROOT, pattern, value);
  }
}
