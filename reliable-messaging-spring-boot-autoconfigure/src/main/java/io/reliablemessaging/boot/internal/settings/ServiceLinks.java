package io.reliablemessaging.boot.internal.settings;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.core.env.PropertySource;

/** Knows the variables that Kubernetes gives a pod for each Service, such as {@code rm-store}. */
final class ServiceLinks {

  /** A bare PORT needs its URL, so that a guessed setting such as RM_STORE_PORT=5432 is refused. */
  private static final Pattern LINK =
      Pattern.compile(
          "\\w+_(SERVICE_(HOST|PORT)=|PORT=(tcp|udp|sctp)://"
              + "|PORT_\\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?=)");

  private static final Pattern NAMED_PORT = Pattern.compile("(\\w+_SERVICE)_PORT_\\w+");

  private ServiceLinks() {}

  static boolean isLink(String variable, PropertySource<?> source) {
    // A named port looks like a setting of a queue such as "service-port", which has no host.
    Matcher port = NAMED_PORT.matcher(variable);
    return LINK.matcher(variable + "=" + source.getProperty(variable)).lookingAt()
        || (port.matches() && source.containsProperty(port.group(1) + "_HOST"));
  }
}
