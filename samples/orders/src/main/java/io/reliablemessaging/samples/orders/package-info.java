@NullMarked
package io.reliablemessaging.samples.orders;

import org.jspecify.annotations.NullMarked;
