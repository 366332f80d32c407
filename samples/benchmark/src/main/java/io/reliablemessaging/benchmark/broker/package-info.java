/** The peers, configured for speed with synced sends. */
@NullMarked
package io.reliablemessaging.benchmark.broker;

import org.jspecify.annotations.NullMarked;
