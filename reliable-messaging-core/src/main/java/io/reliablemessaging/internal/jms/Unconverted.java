package io.reliablemessaging.internal.jms;

import io.reliablemessaging.QueueClient;
import io.reliablemessaging.internal.message.RmMessage;
import jakarta.jms.JMSException;
import org.springframework.jms.core.MessageCreator;

/**
 * A payload for {@link QueueClient} that the application's converter does not see.
 *
 * @param creator must make its message with the session that it is given
 */
public record Unconverted(MessageCreator creator) {

  RmMessage message(RmSession session) throws JMSException {
    return (RmMessage) creator.createMessage(session);
  }
}
