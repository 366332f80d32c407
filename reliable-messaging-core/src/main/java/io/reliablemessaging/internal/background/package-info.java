/** A node's time: its clock, its one scheduler, and the numbers that tune them. */
@NullMarked
package io.reliablemessaging.internal.background;

import org.jspecify.annotations.NullMarked;
