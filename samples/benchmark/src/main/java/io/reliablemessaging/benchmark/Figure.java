package io.reliablemessaging.benchmark;

import org.jspecify.annotations.Nullable;

/**
 * One measurement.
 *
 * @param target the value that it should reach whatever the peers do, if there is one
 */
public record Figure(String name, Unit unit, double value, @Nullable Double target) {

  public Figure withValue(double other) {
    return new Figure(name, unit, other, target);
  }

  public boolean isBetterThan(Figure other) {
    return unit.timesBetter(value, other.value) > 1;
  }

  public String format() {
    return unit.format(value);
  }
}
