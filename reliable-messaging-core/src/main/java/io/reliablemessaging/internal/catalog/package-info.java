/** What a node knows about its store: the queues and their settings, and its own lease. */
@NullMarked
package io.reliablemessaging.internal.catalog;

import org.jspecify.annotations.NullMarked;
