package io.reliablemessaging.samples.orders;

import java.util.UUID;

/** A message. It travels as JSON. */
record OrderPaid(UUID orderId) {}
