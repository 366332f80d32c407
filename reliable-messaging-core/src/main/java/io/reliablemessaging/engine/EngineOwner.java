package io.reliablemessaging.engine;

/** How the provider's own packages reach the engine behind a connection factory. */
public interface EngineOwner {

  Engine engine();
}
