/**
 * Message selectors (section 3.8.1), parsed and evaluated in memory. Their text never becomes SQL.
 */
@NullMarked
package io.reliablemessaging.internal.selector;

import org.jspecify.annotations.NullMarked;
