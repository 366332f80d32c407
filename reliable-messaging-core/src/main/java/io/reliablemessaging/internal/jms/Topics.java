package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.topics.Presences;
import io.reliablemessaging.internal.topics.Routes;

/** The subscriptions of one store. */
record Topics(Routes routes, Presences presences) {

  static Topics of(Engine engine) {
    return engine.attached(
        Topics.class,
        own -> {
          var routes = new Routes(own);
          return new Topics(routes, new Presences(own, routes));
        });
  }
}
