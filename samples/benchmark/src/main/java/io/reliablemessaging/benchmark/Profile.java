package io.reliablemessaging.benchmark;

import java.util.Locale;

/** What is added to the machine's own disk and network. */
public enum Profile {
  LOOPBACK,
  /** 1 ms on each sync. */
  SLOW_SYNC,
  /** 1 ms on each sync, and a 0.5 ms round trip to the database and to the broker. */
  CLOUD;

  public boolean slowsSyncs() {
    return this != LOOPBACK;
  }

  /** A store or broker in the application's JVM would escape the network's delay. */
  public boolean suits(Provider provider) {
    return this != CLOUD
        || provider.isRemote()
        || (provider.storesInDatabase() && !provider.product().isBroker());
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
