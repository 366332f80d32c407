/**
 * Topics and client ids across nodes. A subscription is a queue, and a publish is one send to the
 * queues of all matching subscriptions.
 */
@NullMarked
package io.reliablemessaging.internal.topics;

import org.jspecify.annotations.NullMarked;
