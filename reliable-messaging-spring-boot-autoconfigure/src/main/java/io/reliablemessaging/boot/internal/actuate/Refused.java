package io.reliablemessaging.boot.internal.actuate;

/** The endpoint's settings do not allow a call. */
final class Refused extends RuntimeException {

  private static final long serialVersionUID = 1L;

  Refused(String message) {
    super(message);
  }
}
