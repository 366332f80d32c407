package io.reliablemessaging.samples.outbox;

import java.util.UUID;

record OrderPlaced(UUID order, String customer, String item) {}
