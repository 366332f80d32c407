@NullMarked
package io.reliablemessaging.samples.outbox;

import org.jspecify.annotations.NullMarked;
