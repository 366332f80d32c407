/** Internal. The message types, the destinations that they name, and their one stored encoding. */
@NullMarked
package io.reliablemessaging.message;

import org.jspecify.annotations.NullMarked;
