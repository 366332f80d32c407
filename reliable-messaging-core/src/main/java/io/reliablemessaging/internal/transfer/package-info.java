/** Internal. Forwards transfer queues over HTTP, and receives what other systems forward. */
@NullMarked
package io.reliablemessaging.internal.transfer;

import org.jspecify.annotations.NullMarked;
