/** Throw-away databases, child JVMs and proxies for this project's own tests. */
@NullMarked
package io.reliablemessaging.testing;

import org.jspecify.annotations.NullMarked;
