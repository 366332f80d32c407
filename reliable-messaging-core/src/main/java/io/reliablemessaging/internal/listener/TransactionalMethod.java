package io.reliablemessaging.internal.listener;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.NoRollbackRuleAttribute;
import org.springframework.transaction.interceptor.RuleBasedTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/** A listener method around which a Spring proxy runs a transaction. */
record TransactionalMethod(
    Advised proxy,
    Advisor advisor,
    Class<?> targetClass,
    Method method,
    TransactionAttribute attribute) {

  /** Looks through the bean's proxies, of which there may be several, one inside the other. */
  static @Nullable TransactionalMethod find(Object bean, Method invoked) {
    Class<?> targetClass = AopProxyUtils.ultimateTargetClass(bean);
    Method method = AopUtils.getMostSpecificMethod(invoked, targetClass);
    Object layer = bean;
    while (layer instanceof Advised proxy) {
      for (Advisor advisor : proxy.getAdvisors()) {
        if (advisor.getAdvice() instanceof TransactionInterceptor interceptor) {
          TransactionAttributeSource source = interceptor.getTransactionAttributeSource();
          TransactionAttribute attribute =
              source == null ? null : source.getTransactionAttribute(method, targetClass);
          if (attribute != null) {
            return new TransactionalMethod(proxy, advisor, targetClass, method, attribute);
          }
        }
      }
      layer = AopProxyUtils.getSingletonTarget(layer);
    }
    return null;
  }

  /** Whether the method asks for a transaction, whether or not it gets one. */
  static boolean isAnnotated(Object bean, Method method) {
    return new AnnotationTransactionAttributeSource(false)
            .getTransactionAttribute(method, AopProxyUtils.ultimateTargetClass(bean))
        != null;
  }

  /** Why no acknowledgement can be written in this method's transaction, whatever its manager. */
  @Nullable String obstacle(boolean insideContainerTransaction) {
    if (Modifier.isFinal(method.getModifiers()) && AopUtils.isCglibProxy(proxy)) {
      return "it is final, so Spring runs no transaction around it";
    }
    if (attribute.isReadOnly()) {
      return "its transaction is read-only";
    }
    if (proxy.isFrozen()) {
      return "its proxy is frozen";
    }
    boolean hasTransaction =
        switch (attribute.getPropagationBehavior()) {
          case TransactionDefinition.PROPAGATION_NOT_SUPPORTED,
              TransactionDefinition.PROPAGATION_NEVER ->
              false;
          case TransactionDefinition.PROPAGATION_SUPPORTS,
              TransactionDefinition.PROPAGATION_MANDATORY ->
              insideContainerTransaction;
          default -> true;
        };
    return hasTransaction ? null : "its propagation begins no transaction";
  }

  /** Spring commits on a checked exception that no rule names, which would lose the message. */
  boolean commitsOn(Throwable thrown) {
    return !attribute.rollbackOn(thrown)
        && attribute instanceof RuleBasedTransactionAttribute rules
        && rules.getRollbackRules().stream()
            .anyMatch(
                rule -> rule instanceof NoRollbackRuleAttribute && rule.getDepth(thrown) >= 0);
  }

  /** The manager that Spring's advice will pick. */
  @Nullable TransactionManager manager(@Nullable BeanFactory beans) {
    class Lookup extends TransactionAspectSupport {
      @Nullable TransactionManager find() {
        return determineTransactionManager(attribute, targetClass);
      }
    }
    Lookup lookup = new Lookup();
    lookup.setBeanFactory(beans);
    lookup.setTransactionManager(
        ((TransactionInterceptor) advisor.getAdvice()).getTransactionManager());
    return lookup.find();
  }

  /** Adds advice to this method alone, directly inside its transaction. */
  void adviseInside(Advice advice) {
    var thisMethod =
        new StaticMethodMatcherPointcut() {
          @Override
          public boolean matches(Method candidate, Class<?> type) {
            return AopUtils.getMostSpecificMethod(candidate, targetClass).equals(method);
          }
        };
    proxy.addAdvisor(proxy.indexOf(advisor) + 1, new DefaultPointcutAdvisor(thisMethod, advice));
  }
}
