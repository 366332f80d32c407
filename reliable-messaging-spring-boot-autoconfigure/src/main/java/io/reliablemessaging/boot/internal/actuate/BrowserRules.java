package io.reliablemessaging.boot.internal.actuate;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;

/** What browsers are told and refused on the endpoint's paths, on either web stack. */
final class BrowserRules {

  static final Map<String, String> HEADERS =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
              + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
              + " require-trusted-types-for 'script'",
          "X-Content-Type-Options",
          "nosniff",
          "Cache-Control",
          "no-store");

  static final String FETCH_SITE = "Sec-Fetch-Site";

  /** The dashboard asks with this header, so that other callers are not given a session. */
  static final String CSRF_REQUEST = "RM-Csrf-Request";

  static final String CSRF_HEADER = "RM-Csrf-Header";
  static final String CSRF_TOKEN = "RM-Csrf-Token";

  private BrowserRules() {}

  /** Returns null when the endpoint is not on the web. */
  static @Nullable String pathPattern(PathMappedEndpoints endpoints) {
    String path = endpoints.getPath(EndpointId.of(QueuesEndpoint.ID));
    return path == null ? null : path + "/**";
  }

  /**
   * Whether a browser says that another origin asks for a change. This holds even where the
   * application's own CORS rules or hidden-method filter would let that request through.
   */
  static boolean isForeignAction(String method, @Nullable String fetchSite) {
    boolean changes = method.equals("POST") || method.equals("DELETE");
    return changes && ("cross-site".equals(fetchSite) || "same-site".equals(fetchSite));
  }
}
