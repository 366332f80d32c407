package io.reliablemessaging.internal.engine;

import org.jspecify.annotations.Nullable;
import org.springframework.jms.support.converter.MessageConverter;

/**
 * The bean by which the auto-configuration reaches the listeners of every container factory.
 *
 * @param json the converter for listeners whose factory sets none
 * @param virtualThreads whether listeners with no executor of their own run on virtual threads
 */
public record ListenerDefaults(@Nullable MessageConverter json, boolean virtualThreads) {

  public static final ListenerDefaults NONE = new ListenerDefaults(null, false);
}
