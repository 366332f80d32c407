/**
 * The embedded store: an SQLite file that one process owns.
 *
 * <p>Its files are checked before SQLite opens them. The file {@code reserve} is made after the
 * tables, and so tells an emptied store from a first start that was cut off. All data is in {@code
 * rm_message_data}, with its checksums in the message's row.
 */
@NullMarked
package io.reliablemessaging.internal.store.sqlite;

import org.jspecify.annotations.NullMarked;
