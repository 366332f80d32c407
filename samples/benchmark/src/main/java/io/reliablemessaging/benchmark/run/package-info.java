/** Starts the JVMs and database servers of a run, round by round. */
@NullMarked
package io.reliablemessaging.benchmark.run;

import org.jspecify.annotations.NullMarked;
