/** The queues endpoint, its dashboard, the meters and the health indicator. */
@NullMarked
package io.reliablemessaging.boot.internal.actuate;

import org.jspecify.annotations.NullMarked;
