/**
 * All that knows Spring's transactions and the application's connection.
 *
 * <p>The hook in a connection cannot tell which of Spring's scopes a send is in, and the embedded
 * store has no hook, so {@code CallStack} reads that from the stack. It does so only in a
 * transaction's callbacks, between two transaction managers, and under a manager that is not a
 * bean.
 */
@NullMarked
package io.reliablemessaging.internal.transaction;

import org.jspecify.annotations.NullMarked;
