/** The route on which other systems transfer messages to this one. */
@NullMarked
package io.reliablemessaging.boot.internal.transfer;

import org.jspecify.annotations.NullMarked;
