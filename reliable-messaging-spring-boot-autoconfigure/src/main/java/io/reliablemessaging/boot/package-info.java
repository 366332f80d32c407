/** The names that an application on Spring Boot may use. */
@NullMarked
package io.reliablemessaging.boot;

import org.jspecify.annotations.NullMarked;
