/** The Spring Boot application under test, and the load that it is given. */
@NullMarked
package io.reliablemessaging.benchmark.workload;

import org.jspecify.annotations.NullMarked;
