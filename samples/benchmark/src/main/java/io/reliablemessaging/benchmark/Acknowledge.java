package io.reliablemessaging.benchmark;

import java.util.Locale;

/** The session mode of the listeners. */
public enum Acknowledge {
  /** Nothing is set. */
  DEFAULT,
  CLIENT,
  TRANSACTED,
  DUPS_OK;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
