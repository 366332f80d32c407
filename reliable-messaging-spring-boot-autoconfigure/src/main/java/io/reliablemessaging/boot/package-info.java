/** Auto-configuration: the settings, the choice of store and the beans that applications use. */
@NullMarked
package io.reliablemessaging.boot;

import org.jspecify.annotations.NullMarked;
