package io.reliablemessaging.boot.listener;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.util.UUID;

/** A row of the application's own. Its name is not unique, so a repeated effect shows. */
@Entity
@Table(name = "effect")
class Effect {

  @Id private String id = UUID.randomUUID().toString();
  private String name;

  protected Effect() {}

  Effect(String name) {
    this.name = name;
  }
}
