/**
 * Internal. Hands messages to consumers: claims, prefetch buffers, acknowledgements and redelivery.
 */
@NullMarked
package io.reliablemessaging.internal.delivery;

import org.jspecify.annotations.NullMarked;
