package io.reliablemessaging.samples.orders;

import java.util.UUID;

/** A delayed message, whose key is the order's id. */
record Remind(UUID orderId) {}
