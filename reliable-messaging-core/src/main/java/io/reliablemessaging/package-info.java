/** The public API: the connection factory, its settings, and the operations on queues. */
@NullMarked
package io.reliablemessaging;

import org.jspecify.annotations.NullMarked;
