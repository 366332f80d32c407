/**
 * Internal. Stores sends: group commit, asynchronous sends, joining Spring's transactions, and flow
 * control.
 */
@NullMarked
package io.reliablemessaging.internal.sending;

import org.jspecify.annotations.NullMarked;
