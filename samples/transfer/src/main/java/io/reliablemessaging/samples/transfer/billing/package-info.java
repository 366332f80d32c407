/** The receiving application. */
@NullMarked
package io.reliablemessaging.samples.transfer.billing;

import org.jspecify.annotations.NullMarked;
