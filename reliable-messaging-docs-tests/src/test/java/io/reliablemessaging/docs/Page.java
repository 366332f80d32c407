package io.reliablemessaging.docs;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** A Markdown file of the repository, or one section of it. */
record Page(Path file, String title, String text) {

  static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  private static final Pattern CODE = Pattern.compile("(?ms)^ *```(\\w*)\\n(.*?)^ *```$");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");
  private static final Pattern LINK = Pattern.compile("]\\(([^)\\s]+)\\)");

  static Page read(String path) {
    return read(ROOT.resolve(path));
  }

  static Page read(Path file) {
    try {
      return new Page(file, ROOT.relativize(file).toString(), Files.readString(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The text above the first subheading, and then that under each. */
  List<Page> sections() {
    List<Page> sections = new ArrayList<>();
    for (String section : text.split("(?m)^(?=## )", -1)) {
      String heading = section.lines().findFirst().orElse("");
      sections.add(new Page(file, heading.replaceFirst("#+ ", ""), section));
    }
    return sections;
  }

  Page section(String heading) {
    return sections().stream()
        .filter(section -> section.title.equals(heading))
        .findFirst()
        .orElseThrow(() -> new AssertionError(title + " has no section " + heading));
  }

  /** All the code blocks in one language, in their order. */
  List<String> blocks(String language) {
    return CODE.matcher(text)
        .results()
        .filter(block -> block.group(1).equals(language))
        .map(block -> block.group(2))
        .toList();
  }

  String code(String language) {
    return String.join("\n", blocks(language));
  }

  List<String> links() {
    String prose = prose().replaceAll("`[^`\\n]*`", "");
    return LINK.matcher(prose).results().map(link -> link.group(1)).toList();
  }

  /** The anchors that GitHub makes of the headings. */
  List<String> anchors() {
    return HEADING
        .matcher(prose())
        .results()
        .map(heading -> heading.group(1).toLowerCase(Locale.ROOT))
        .map(heading -> heading.replaceAll("[^\\p{L}\\p{N} _-]", "").replace(' ', '-'))
        .toList();
  }

  private String prose() {
    return CODE.matcher(text).replaceAll("");
  }

  @Override
  public String toString() {
    return title;
  }
}
