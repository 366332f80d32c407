/** Application events that reach their listeners through queues. */
@NullMarked
package io.reliablemessaging.boot.internal.events;

import org.jspecify.annotations.NullMarked;
