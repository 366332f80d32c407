/** Connects relay queues to the brokers behind the application's beans. */
@NullMarked
package io.reliablemessaging.boot.internal.relay;

import org.jspecify.annotations.NullMarked;
