package io.reliablemessaging.samples.orders;

import java.util.UUID;

/** The message. It travels as JSON. */
record OrderPlaced(UUID orderId) {}
