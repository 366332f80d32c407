package io.reliablemessaging.boot;

import io.reliablemessaging.boot.internal.SliceImports;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.context.annotation.Import;

/**
 * Gives a slice test, such as a {@code DataJpaTest}, the messaging that the whole application has:
 * templates, clients, listeners with their guarantees, and the {@code QueueTester}.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Inherited
@Import(SliceImports.class)
public @interface AutoConfigureReliableMessaging {}
