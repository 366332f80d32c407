package io.reliablemessaging.boot

import java.io.IOException
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.withContext
import org.springframework.jdbc.core.JdbcTemplate
import org.springframework.jms.annotation.JmsListener
import org.springframework.messaging.handler.annotation.Header
import org.springframework.messaging.handler.annotation.SendTo
import org.springframework.transaction.annotation.Transactional

private suspend fun failOnce(text: String, delivery: Int): String {
  withContext(Dispatchers.IO) { delay(5) }
  if (delivery == 1) {
    throw IOException("first")
  }
  return "re $text on $delivery"
}

class SuspendingListeners {

  @JmsListener(destination = "plain")
  @SendTo("plain-out")
  suspend fun plain(text: String, @Header("JMSXDeliveryCount") delivery: Int) =
      failOnce(text, delivery)

  @JmsListener(destination = "flow")
  @SendTo("flow-out")
  fun stream(text: String, @Header("JMSXDeliveryCount") delivery: Int) = flow {
    emit(failOnce(text, delivery))
  }
}

open class SuspendingWriters(private val jdbc: JdbcTemplate) {

  @JmsListener(destination = "transactional")
  @SendTo("transactional-out")
  @Transactional
  open suspend fun write(text: String, @Header("JMSXDeliveryCount") delivery: Int): String {
    jdbc.update("insert into effect values (?)", "before $delivery")
    delay(5)
    jdbc.update("insert into effect values (?)", "after $delivery")
    return failOnce(text, delivery)
  }

  @JmsListener(destination = "unit")
  @Transactional
  open suspend fun unit(text: String, @Header("JMSXDeliveryCount") delivery: Int) {
    val line = failOnce(text, delivery)
    jdbc.update("insert into effect values (?)", line)
  }
}

class UnawaitableListener {

  @JmsListener(destination = "never")
  suspend fun on(text: String) = flow { emit(text) }
}
