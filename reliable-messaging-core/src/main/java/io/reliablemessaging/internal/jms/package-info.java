/**
 * The objects of the Jakarta Messaging API. They check state and arguments, then delegate to the
 * engine; the simplified API delegates to the classic one.
 */
@NullMarked
package io.reliablemessaging.internal.jms;

import org.jspecify.annotations.NullMarked;
