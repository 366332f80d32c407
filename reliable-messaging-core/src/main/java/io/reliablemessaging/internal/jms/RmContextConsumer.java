package io.reliablemessaging.internal.jms;

import jakarta.jms.JMSConsumer;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import org.jspecify.annotations.Nullable;

/** The simplified API's consumer, over a classic one. */
final class RmContextConsumer implements JMSConsumer {

  private final RmConsumer consumer;

  RmContextConsumer(RmConsumer consumer) {
    this.consumer = consumer;
  }

  @Override
  public @Nullable String getMessageSelector() {
    return Unchecked.find(consumer::getMessageSelector);
  }

  @Override
  public @Nullable MessageListener getMessageListener() {
    return Unchecked.find(consumer::getMessageListener);
  }

  @Override
  public void setMessageListener(@Nullable MessageListener listener) {
    Unchecked.run(() -> consumer.setMessageListener(listener));
  }

  @Override
  public @Nullable Message receive() {
    return receive(0);
  }

  @Override
  public @Nullable Message receive(long timeout) {
    return Unchecked.find(() -> consumer.receive(timeout));
  }

  @Override
  public @Nullable Message receiveNoWait() {
    return Unchecked.find(consumer::receiveNoWait);
  }

  @Override
  public <T> @Nullable T receiveBody(Class<T> type) {
    return receiveBody(type, 0);
  }

  @Override
  public <T> @Nullable T receiveBody(Class<T> type, long timeout) {
    return Unchecked.find(() -> consumer.receiveBody(type, RmConsumer.waitFor(timeout)));
  }

  @Override
  public <T> @Nullable T receiveBodyNoWait(Class<T> type) {
    return Unchecked.find(() -> consumer.receiveBody(type, RmConsumer.NO_WAIT));
  }

  @Override
  public void close() {
    Unchecked.run(consumer::close);
  }
}
