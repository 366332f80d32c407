package io.reliablemessaging.samples.quickstart;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.http.HttpStatus;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsClient;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class Greetings {

  private static final Log log = LogFactory.getLog(Greetings.class);
  private static final int MAX_BYTES = 64 * 1024;

  private final JmsClient jms;

  Greetings(JmsClient jms) {
    this.jms = jms;
  }

  /** Reads the raw body, because Spring would re-encode what curl -d posts as a form. */
  @PostMapping("/messages")
  @ResponseStatus(HttpStatus.ACCEPTED)
  String post(InputStream body) throws IOException {
    byte[] text = body.readNBytes(MAX_BYTES + 1);
    if (text.length > MAX_BYTES) {
      throw new ResponseStatusException(HttpStatus.CONTENT_TOO_LARGE, "Post at most 64 KB");
    }
    jms.destination("greetings").send(new String(text, StandardCharsets.UTF_8));
    return "Stored in the queue 'greetings'\n";
  }

  @JmsListener(destination = "greetings")
  void receive(String text) {
    log.info("Received: " + text.replaceAll("\\p{Cntrl}", " "));
  }
}
