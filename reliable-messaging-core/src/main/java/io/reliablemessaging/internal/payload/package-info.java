/** Writes and reads payloads as JSON. Loaded only where Jackson is. */
@NullMarked
package io.reliablemessaging.internal.payload;

import org.jspecify.annotations.NullMarked;
