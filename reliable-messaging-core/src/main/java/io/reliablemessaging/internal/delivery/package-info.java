/**
 * The one way out for a message: it is claimed, handed out and settled.
 *
 * <p>A node has one prefetch buffer for each queue and selector. It holds what the consumers took
 * lately and gives back what waits too long, so nodes share a queue with no coordinator. A node
 * that holds a group's whole line may prefetch it too, and gives the rest back if the first message
 * fails or is slow.
 *
 * <p>Wake-ups are only hints. Correctness rests on the poll, which is one statement however many
 * queues are empty.
 */
@NullMarked
package io.reliablemessaging.internal.delivery;

import org.jspecify.annotations.NullMarked;
