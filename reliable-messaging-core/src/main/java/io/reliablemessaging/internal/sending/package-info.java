/** The one way in for a send: it is admitted, and then shares a commit of the provider's own. */
@NullMarked
package io.reliablemessaging.internal.sending;

import org.jspecify.annotations.NullMarked;
