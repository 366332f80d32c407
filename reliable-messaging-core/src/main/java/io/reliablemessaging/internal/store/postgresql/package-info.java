/** PostgreSQL. */
@NullMarked
package io.reliablemessaging.internal.store.postgresql;

import org.jspecify.annotations.NullMarked;
