/** Auto-configuration of listener containers and of JSON payloads. */
@NullMarked
package io.reliablemessaging.boot.internal.listener;

import org.jspecify.annotations.NullMarked;
