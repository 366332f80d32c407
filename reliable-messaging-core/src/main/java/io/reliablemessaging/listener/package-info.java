/** The public API for listeners and their payloads. */
@NullMarked
package io.reliablemessaging.listener;

import org.jspecify.annotations.NullMarked;
