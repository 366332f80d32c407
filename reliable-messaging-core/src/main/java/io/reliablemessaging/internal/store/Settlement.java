package io.reliablemessaging.internal.store;

import java.util.List;

/**
 * The end of some claims. It is fenced: a message changes only while its owner still holds it.
 *
 * @param required whether a claim that is lost fails the whole commit
 */
public record Settlement(List<Claim> claims, Outcome outcome, boolean required) {}
