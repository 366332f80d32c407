/**
 * MariaDB and MySQL, on InnoDB. The provider's own transactions are READ COMMITTED and so lock no
 * gaps, and in the application's a message is only ever inserted or changed by its primary key.
 */
@NullMarked
package io.reliablemessaging.internal.store.mysql;

import org.jspecify.annotations.NullMarked;
