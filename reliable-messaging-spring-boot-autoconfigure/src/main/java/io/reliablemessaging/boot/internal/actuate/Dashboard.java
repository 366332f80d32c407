package io.reliablemessaging.boot.internal.actuate;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PropertiesLoaderUtils;
import org.springframework.util.MimeType;
import org.springframework.util.StringUtils;

/** The dashboard's files. They are a fixed list, so a request never chooses a class-path entry. */
final class Dashboard {

  static final String PATH = "dashboard";
  static final String STATE = "state.json";
  static final String PAGE = "index.html";
  static final String DIRECTORY = "io/reliablemessaging/boot/internal/actuate/dashboard/";
  static final String UPLOT_POM = "META-INF/maven/org.webjars.npm/uplot/pom.properties";
  static final String UPLOT_DIRECTORY = "META-INF/resources/webjars/uplot/";

  private static final List<String> OWN_FILES =
      List.of(
          PAGE,
          "icon.svg",
          "style.css",
          "actions.js",
          "api.js",
          "app.js",
          "charts.js",
          "dom.js",
          "format.js",
          "history.js",
          "messages.js",
          "overview.js",
          "queue.js",
          "summary.js");
  private static final List<String> UPLOT_FILES = List.of("uPlot.iife.min.js", "uPlot.min.css");
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

  private final Map<String, String> locations = new HashMap<>();

  record File(Resource content, MimeType type) {}

  Dashboard() {
    OWN_FILES.forEach(name -> locations.put(name, DIRECTORY + name));
    String uplot = UPLOT_DIRECTORY + uplotVersion() + "/dist/";
    UPLOT_FILES.forEach(name -> locations.put(name, uplot + name));
  }

  /** Returns null if the dashboard has no such file. */
  @Nullable File file(String name) {
    String location = locations.get(name);
    if (location == null) {
      return null;
    }
    String type = TYPES.getOrDefault(StringUtils.getFilenameExtension(name), "text/plain");
    return new File(
        resource(location), new MimeType(MimeType.valueOf(type), StandardCharsets.UTF_8));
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
