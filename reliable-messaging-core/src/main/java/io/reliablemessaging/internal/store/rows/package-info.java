/**
 * The operations on messages, written once for every store. They decide in Java, and read and write
 * through {@link io.reliablemessaging.internal.store.rows.Rows}, which each database implements.
 */
@NullMarked
package io.reliablemessaging.internal.store.rows;

import org.jspecify.annotations.NullMarked;
