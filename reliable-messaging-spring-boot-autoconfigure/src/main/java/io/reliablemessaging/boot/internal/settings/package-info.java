/**
 * Binds {@code rm.*} with Boot's Binder, after respelling the keys. Left to itself, the Binder
 * would drop the non-ASCII letters of a queue name, merge names that differ in case or punctuation,
 * and pass over a mistyped environment variable. So each queue is bound on its own, and the Binder
 * never sees its name.
 */
@NullMarked
package io.reliablemessaging.boot.internal.settings;

import org.jspecify.annotations.NullMarked;
