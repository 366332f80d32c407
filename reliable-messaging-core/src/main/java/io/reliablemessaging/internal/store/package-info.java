/**
 * The door to the stores: interfaces of whole operations, and the values that cross them. Each
 * operation is one transaction of the provider's own or one step of the application's, and fails
 * with a {@link io.reliablemessaging.internal.store.StoreException}. Times are milliseconds since
 * the epoch on the store's clock.
 */
@NullMarked
package io.reliablemessaging.internal.store;

import org.jspecify.annotations.NullMarked;
