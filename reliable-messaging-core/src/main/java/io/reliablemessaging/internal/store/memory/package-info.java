/** The store of non-persistent queues, in this process's memory. */
@NullMarked
package io.reliablemessaging.internal.store.memory;

import org.jspecify.annotations.NullMarked;
