/**
 * PostgreSQL.
 *
 * <p>Statistics are always wrong for a queue, so the provider's connections turn off sequential
 * scans and sorts, and change rows by {@code ctid}. On the application's connection an
 * acknowledgement finds its row with {@code ON CONFLICT}, which has no plan to get wrong.
 *
 * <p>The server keeps large data apart by itself, so only middling data goes to {@code
 * rm_message_data}. It stays in the row with immediate deletion, where looking it up would make
 * SERIALIZABLE listeners conflict.
 */
@NullMarked
package io.reliablemessaging.internal.store.postgresql;

import org.jspecify.annotations.NullMarked;
