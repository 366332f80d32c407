package io.reliablemessaging.internal.store;

import java.net.InetAddress;
import java.net.UnknownHostException;

/** How operators know this process. */
public final class Host {

  /** The host's name and the process id. */
  public static final String NAME = hostName() + "/" + ProcessHandle.current().pid();

  private Host() {}

  private static String hostName() {
    try {
      return InetAddress.getLocalHost().getHostName();
    } catch (UnknownHostException e) {
      return "unknown";
    }
  }
}
