/**
 * What the SQL stores share. A database adds a package with a {@link
 * io.reliablemessaging.internal.store.jdbc.Dialect}, its {@link
 * io.reliablemessaging.internal.store.jdbc.JdbcRows}, and a file {@code statements.sql}.
 */
@NullMarked
package io.reliablemessaging.internal.store.jdbc;

import org.jspecify.annotations.NullMarked;
