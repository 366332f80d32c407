package io.reliablemessaging.internal.store;

import java.util.List;

/**
 * The end of some claims. It is fenced: a message changes only while its owner still holds it.
 *
 * @param required whether a claim that is lost fails the whole commit
 * @param sweeps whether an acknowledgement also removes what the next sweep would
 */
public record Settlement(List<Claim> claims, Outcome outcome, boolean required, boolean sweeps) {

  public Settlement(List<Claim> claims, Outcome outcome, boolean required) {
    this(claims, outcome, required, false);
  }
}
