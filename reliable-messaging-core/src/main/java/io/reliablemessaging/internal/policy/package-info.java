/** Checks settings and works out what holds for each queue. Does no I/O. */
@NullMarked
package io.reliablemessaging.internal.policy;

import org.jspecify.annotations.NullMarked;
