/** The embedded store: an SQLite file that one process owns. */
@NullMarked
package io.reliablemessaging.internal.store.sqlite;

import org.jspecify.annotations.NullMarked;
