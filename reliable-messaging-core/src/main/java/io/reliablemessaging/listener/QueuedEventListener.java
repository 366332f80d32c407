package io.reliablemessaging.listener;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;
import org.springframework.messaging.handler.annotation.MessageMappingReflectiveProcessor;

/**
 * Makes a method of a Spring Boot application's bean a durable listener for application events.
 *
 * <pre>{@code
 * @QueuedEventListener(id = "invoicing", group = "#event.customerId")
 * @Transactional
 * void on(OrderPlaced event) { ... }
 * }</pre>
 *
 * <p>Publishing an event of the first parameter's type sends it as JSON to the queue {@code
 * events.<id>}, in the publisher's transaction. The method listens there as a {@code JmsListener}
 * would, and gets an instance of the event's own class. It returns nothing.
 *
 * <p>The expressions are SpEL over {@code #event}, and may name beans. They are evaluated when the
 * event is published. A key, group or tenant that is null or empty is none.
 */
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Reflective(MessageMappingReflectiveProcessor.class)
public @interface QueuedEventListener {

  /**
   * Names the queue, and must be unique. The default, {@code <SimpleClassName>.<method>}, changes
   * with a renaming, which leaves waiting events behind.
   */
  String id() default "";

  /** An expression that must be true for the event to be sent. */
  String condition() default "";

  /** An expression for the message's key. */
  String key() default "";

  /** An expression for the message's group, whose events are handled one at a time, in order. */
  String group() default "";

  /** An expression for the message's tenant. */
  String tenant() default "";

  /** The threads on each node, as in {@code "4"} or {@code "2-8"}. It overrides the queue's. */
  String concurrency() default "";
}
