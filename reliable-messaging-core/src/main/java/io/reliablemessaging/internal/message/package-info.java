/** The message types, the destinations that they name, and their one stored encoding. */
@NullMarked
package io.reliablemessaging.internal.message;

import org.jspecify.annotations.NullMarked;
