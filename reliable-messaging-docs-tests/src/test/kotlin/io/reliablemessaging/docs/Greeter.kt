package io.reliablemessaging.docs

import kotlinx.coroutines.delay
import org.springframework.jdbc.core.JdbcTemplate
import org.springframework.jms.annotation.JmsListener
import org.springframework.stereotype.Component
import org.springframework.transaction.annotation.Transactional

data class Greeting(val name: String)

@Component
class Greeter(private val db: JdbcTemplate) {

  @JmsListener(destination = "greetings")
  @Transactional
  suspend fun greet(greeting: Greeting) {
    delay(10)
    db.update("insert into greetings values (?)", greeting.name)
  }
}
