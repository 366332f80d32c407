/** All that knows Spring's transactions and the application's connection. */
@NullMarked
package io.reliablemessaging.internal.transaction;

import org.jspecify.annotations.NullMarked;
