/**
 * Auto-configuration: the settings, the choice of store and the beans that applications use.
 * Internal, but for {@link ReliableMessagingDataSource} and the name of {@link
 * ReliableMessagingAutoConfiguration}.
 */
@NullMarked
package io.reliablemessaging.boot;

import org.jspecify.annotations.NullMarked;
