/** The values that all parts of the benchmark share. */
@NullMarked
package io.reliablemessaging.benchmark;

import org.jspecify.annotations.NullMarked;
