package io.reliablemessaging.system;

import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.TransactionManager;

/** The entities have assigned ids, so Hibernate writes nothing before it flushes at the commit. */
final class JpaRows implements Rows {

  private final EntityManager entities;

  JpaRows(BeanFactory beans) {
    var manager = (JpaTransactionManager) beans.getBean(TransactionManager.class);
    entities =
        SharedEntityManagerCreator.createSharedEntityManager(manager.getEntityManagerFactory());
  }

  @Override
  public void addBatch(Event batch) {
    BatchRow row = new BatchRow();
    row.firstMessage = batch.id();
    entities.persist(row);
  }

  @Override
  public void addEffect(Event attempt) {
    EffectRow row = new EffectRow();
    row.attempt = attempt.detail();
    row.lane = attempt.lane().name();
    row.message = attempt.id();
    entities.persist(row);
  }

  @Entity
  @Table(name = "batch")
  static class BatchRow {
    @Id long firstMessage;
  }

  @Entity
  @Table(name = "effect")
  static class EffectRow {
    @Id long attempt;
    String lane;
    long message;
  }
}
