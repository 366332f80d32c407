/** The sending application. */
@NullMarked
package io.reliablemessaging.samples.transfer.shop;

import org.jspecify.annotations.NullMarked;
