/** Chooses the store and the default JMS provider. */
@NullMarked
package io.reliablemessaging.boot.internal;

import org.jspecify.annotations.NullMarked;
