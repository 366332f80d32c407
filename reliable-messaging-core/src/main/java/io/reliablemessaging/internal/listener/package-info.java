/**
 * Gives Spring's listener containers their guarantees: exactly once for a {@code @Transactional}
 * method, at least once for any other. {@code ListenerSetup} runs once for each container, and
 * {@code GuardedListener} for each message.
 */
@NullMarked
package io.reliablemessaging.internal.listener;

import org.jspecify.annotations.NullMarked;
