/** What operators and tests see of a node and do to it. */
@NullMarked
package io.reliablemessaging.internal.admin;

import org.jspecify.annotations.NullMarked;
