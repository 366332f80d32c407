package io.reliablemessaging.boot.internal.actuate;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PropertiesLoaderUtils;
import org.springframework.http.MediaTypeFactory;
import org.springframework.util.MimeType;

/** The dashboard's files. They are a fixed list, so a request never chooses a class-path entry. */
final class Dashboard {

  static final String PATH = "dashboard";
  static final String STATE = "state.json";
  static final String PAGE = "index.html";
  static final String DIRECTORY = "io/reliablemessaging/boot/internal/actuate/dashboard/";
  static final String UPLOT_POM = "META-INF/maven/org.webjars.npm/uplot/pom.properties";
  static final String UPLOT_DIRECTORY = "META-INF/resources/webjars/uplot/";

  private static final Pattern OWN_FILES =
      Pattern.compile(
          "index\\.html|icon\\.svg|style\\.css"
              + "|(actions|api|app|charts|dialogs|dom|find|format|history|list|live|message"
              + "|messages|overview|queue|route|shards|summary|tables|timeline)\\.js");
  private static final List<String> UPLOT_FILES = List.of("uPlot.iife.min.js", "uPlot.min.css");

  private final String uplot = UPLOT_DIRECTORY + uplotVersion() + "/dist/";

  record File(Resource content, MimeType type) {}

  /** Returns null if the dashboard has no such file. */
  @Nullable File file(String name) {
    boolean own = OWN_FILES.matcher(name).matches();
    if (!own && !UPLOT_FILES.contains(name)) {
      return null;
    }
    MimeType type = MediaTypeFactory.getMediaType(name).orElseThrow();
    return new File(
        resource((own ? DIRECTORY : uplot) + name), new MimeType(type, StandardCharsets.UTF_8));
  }

  /** The application's build chooses the version, and the WebJar's path holds it. */
  private static String uplotVersion() {
    try {
      return PropertiesLoaderUtils.loadProperties(resource(UPLOT_POM)).getProperty("version");
    } catch (IOException e) {
      throw new UncheckedIOException("The queues dashboard needs org.webjars.npm:uplot", e);
    }
  }

  private static ClassPathResource resource(String location) {
    return new ClassPathResource(location, Dashboard.class.getClassLoader());
  }
}
