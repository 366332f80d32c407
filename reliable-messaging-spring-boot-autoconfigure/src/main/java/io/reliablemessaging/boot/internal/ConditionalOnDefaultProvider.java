package io.reliablemessaging.boot.internal;

import io.reliablemessaging.boot.ReliableMessagingAutoConfiguration;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.context.annotation.Conditional;

/**
 * Matches when Reliable Messaging is the only JMS provider, or {@code rm.primary} is true. For
 * auto-configurations ordered after {@link ReliableMessagingAutoConfiguration}.
 */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Conditional(OnDefaultProviderCondition.class)
public @interface ConditionalOnDefaultProvider {}
