/** The one way out for a message: it is claimed, handed out and settled. */
@NullMarked
package io.reliablemessaging.internal.delivery;

import org.jspecify.annotations.NullMarked;
