/** The smallest application: one sender, one listener and no database. */
@NullMarked
package io.reliablemessaging.samples.quickstart;

import org.jspecify.annotations.NullMarked;
