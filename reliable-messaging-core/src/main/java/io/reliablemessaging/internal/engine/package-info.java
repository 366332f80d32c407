/** Puts one node together, and holds the rules of a session that every API shares. */
@NullMarked
package io.reliablemessaging.internal.engine;

import org.jspecify.annotations.NullMarked;
