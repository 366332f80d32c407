/**
 * The public API for listeners. Gives Spring's listener containers their guarantees: exactly once
 * for a {@code @Transactional} method, at least once for any other.
 */
@NullMarked
package io.reliablemessaging.listener;

import org.jspecify.annotations.NullMarked;
