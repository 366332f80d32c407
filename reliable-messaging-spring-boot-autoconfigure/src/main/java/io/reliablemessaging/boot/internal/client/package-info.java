/** What sends and receives: Spring's templates and {@code JmsClient}. */
@NullMarked
package io.reliablemessaging.boot.internal.client;

import org.jspecify.annotations.NullMarked;
