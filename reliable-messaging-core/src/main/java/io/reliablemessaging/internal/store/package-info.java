/**
 * Internal. All SQL: whole operations on the store's tables, one class for each dialect, and the
 * schema.
 */
@NullMarked
package io.reliablemessaging.internal.store;

import org.jspecify.annotations.NullMarked;
