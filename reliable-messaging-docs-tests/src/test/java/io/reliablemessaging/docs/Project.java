package io.reliablemessaging.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.util.ClassUtils;

/** A reader's project: files copied from a page into one directory, compiled and run there. */
final class Project implements AutoCloseable {

  private final Path directory;
  private final URLClassLoader loader;
  private final @Nullable ClassLoader outerLoader;
  private @Nullable ConfigurableApplicationContext context;

  Project(Path directory) throws IOException {
    this.directory = directory;
    this.loader = new URLClassLoader(new URL[] {directory.toUri().toURL()});
    this.outerLoader = ClassUtils.overrideThreadContextClassLoader(loader);
  }

  Path write(String name, String text) throws IOException {
    return Files.writeString(directory.resolve(name), text);
  }

  Class<?> compile(String className, String source) throws IOException, ClassNotFoundException {
    Path file = write(ClassUtils.getShortName(className) + ".java", source);
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    String[] arguments = {"-parameters", "-proc:none", "-d", directory.toString(), file.toString()};
    int status = ToolProvider.getSystemJavaCompiler().run(null, errors, errors, arguments);
    assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
    return loader.loadClass(className);
  }

  ConfigurableApplicationContext start(SpringApplicationBuilder application) {
    context =
        application
            .resourceLoader(new DefaultResourceLoader(loader))
            .properties("spring.main.banner-mode=off", "server.port=0")
            .run();
    return context;
  }

  @Override
  public void close() throws IOException {
    if (context != null) {
      context.close();
    }
    ClassUtils.overrideThreadContextClassLoader(outerLoader);
    loader.close();
  }
}
