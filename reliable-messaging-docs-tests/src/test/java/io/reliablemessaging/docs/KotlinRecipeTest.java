package io.reliablemessaging.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.QueueClient;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.jdbc.core.JdbcTemplate;

/** Maven compiles the Kotlin, so the page is compared with its source. */
class KotlinRecipeTest {

  @Test
  void theSuspendingListenerHasExactlyOnce(@TempDir Path directory) throws Exception {
    Page recipe = Example.recipe("Listen in Kotlin");
    assertThat(Path.of("src/test/kotlin/io/reliablemessaging/docs/Greeter.kt"))
        .content()
        .endsWith("\n\n" + recipe.code("kotlin"));

    var application =
        new SpringApplicationBuilder(Greeter.class)
            .properties("rm.defaults.require-exactly-once=true");
    try (Example app = new Example(recipe, directory).start(application)) {
      app.bean(QueueClient.class).to("greetings").send(new Greeting("world"));
      app.awaitIdle();
      assertThat(app.bean(JdbcTemplate.class).queryForList("select * from greetings", String.class))
          .containsExactly("world");
    }
  }
}
