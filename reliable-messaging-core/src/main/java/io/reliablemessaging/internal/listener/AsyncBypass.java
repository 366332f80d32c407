package io.reliablemessaging.internal.listener;

import io.reliablemessaging.ConfigurationException;
import jakarta.jms.JMSException;
import java.lang.reflect.Method;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.config.TaskManagementConfigUtils;

/**
 * Keeps an {@code @Async} listener on its container's thread, since on another its work would end
 * after the acknowledgement. Every other caller of the method still gets Spring's advice.
 */
final class AsyncBypass implements MethodInterceptor, ListenerCall {

  private final ThreadLocal<Boolean> calledByContainer = ThreadLocal.withInitial(() -> false);
  private final ListenerCall listener;
  private final MethodInterceptor async;

  private AsyncBypass(ListenerCall listener, MethodInterceptor async) {
    this.listener = listener;
    this.async = async;
  }

  /** Returns {@code listener} itself if no proxy applies {@code @Async}. */
  static ListenerCall around(
      ListenerCall listener, String name, Object bean, @Nullable BeanFactory beans) {
    if (beans != null
        && beans.containsBean(TaskManagementConfigUtils.ASYNC_EXECUTION_ASPECT_BEAN_NAME)) {
      throw refusal(name, "AspectJ applies it");
    }
    for (Object layer = bean;
        layer instanceof Advised proxy;
        layer = AopProxyUtils.getSingletonTarget(layer)) {
      for (Advisor advisor : proxy.getAdvisors()) {
        if (advisor instanceof PointcutAdvisor matching && isAsync(advisor.getAdvice())) {
          if (proxy.isFrozen()) {
            throw refusal(name, "its proxy is frozen");
          }
          var bypass = new AsyncBypass(listener, (MethodInterceptor) advisor.getAdvice());
          proxy.replaceAdvisor(advisor, new DefaultPointcutAdvisor(matching.getPointcut(), bypass));
          LogFactory.getLog(AsyncBypass.class)
              .info(
                  "Listener %s is @Async, and runs on its container's threads so that the acknowledgement waits for it. Its concurrency sets their number."
                      .formatted(name));
          return bypass;
        }
      }
    }
    return listener;
  }

  static boolean isAnnotated(Object bean, Method invoked) {
    Class<?> type = AopProxyUtils.ultimateTargetClass(bean);
    return AnnotatedElementUtils.hasAnnotation(
            AopUtils.getMostSpecificMethod(invoked, type), Async.class)
        || AnnotatedElementUtils.hasAnnotation(type, Async.class);
  }

  /** Another listener of the bean may have wrapped the advice already. */
  private static boolean isAsync(Advice advice) {
    return advice instanceof AsyncExecutionInterceptor || advice instanceof AsyncBypass;
  }

  private static ConfigurationException refusal(String name, String why) {
    return new ConfigurationException(
        "Listener %s is @Async and %s, so its message would be acknowledged before its work ends."
            .formatted(name, why),
        "Remove @Async, and set the listener's concurrency for more threads.");
  }

  @Override
  public void call(Invocation invocation) throws JMSException {
    calledByContainer.set(true);
    try {
      listener.call(invocation);
    } finally {
      calledByContainer.remove();
    }
  }

  @Override
  public @Nullable Object invoke(MethodInvocation method) throws Throwable {
    if (!calledByContainer.get()) {
      return async.invoke(method);
    }
    calledByContainer.set(false);
    try {
      return method.proceed();
    } finally {
      calledByContainer.set(true);
    }
  }
}
