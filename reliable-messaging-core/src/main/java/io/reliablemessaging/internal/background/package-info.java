/**
 * Internal. What the provider's background duties share: their threads, their pace and their log
 * lines.
 */
@NullMarked
package io.reliablemessaging.internal.background;

import org.jspecify.annotations.NullMarked;
