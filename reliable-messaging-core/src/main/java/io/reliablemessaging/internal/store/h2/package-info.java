/** H2, in memory or on a file. */
@NullMarked
package io.reliablemessaging.internal.store.h2;

import org.jspecify.annotations.NullMarked;
