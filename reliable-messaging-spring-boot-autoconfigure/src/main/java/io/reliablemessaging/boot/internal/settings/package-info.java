/**
 * Internal. Reads {@code rm.*} from the environment. Boot's own binder would drop the non-ASCII
 * letters of a queue name, and merge names that differ in case or punctuation, so keys are read as
 * written.
 */
@NullMarked
package io.reliablemessaging.boot.internal.settings;

import org.jspecify.annotations.NullMarked;
