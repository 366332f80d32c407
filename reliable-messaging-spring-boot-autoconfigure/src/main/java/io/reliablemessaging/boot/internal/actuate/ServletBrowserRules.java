package io.reliablemessaging.boot.internal.actuate;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.web.servlet.HandlerInterceptor;

/** Applies {@link BrowserRules} on Spring MVC. */
final class ServletBrowserRules implements HandlerInterceptor {

  /** Spelled out, so that the class is not loaded without Spring Security. */
  private static final String TOKEN_ATTRIBUTE = "org.springframework.security.web.csrf.CsrfToken";

  @Override
  public boolean preHandle(
      HttpServletRequest request, HttpServletResponse response, Object handler) {
    BrowserRules.HEADERS.forEach(response::setHeader);
    if (BrowserRules.isForeignAction(
        request.getMethod(), request.getHeader(BrowserRules.FETCH_SITE))) {
      response.setStatus(HttpServletResponse.SC_FORBIDDEN);
      return false;
    }
    Object attribute = request.getAttribute(TOKEN_ATTRIBUTE);
    if (attribute != null && request.getHeader(BrowserRules.CSRF_REQUEST) != null) {
      CsrfToken token = (CsrfToken) attribute;
      response.setHeader(BrowserRules.CSRF_HEADER, token.getHeaderName());
      response.setHeader(BrowserRules.CSRF_TOKEN, token.getToken());
    }
    return true;
  }
}
