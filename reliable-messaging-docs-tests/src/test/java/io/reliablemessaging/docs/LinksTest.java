package io.reliablemessaging.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Links within the repository. Those to other sites are left alone, so no network is needed. */
class LinksTest {

  @ParameterizedTest
  @MethodSource("pages")
  void everyLinkLeadsSomewhere(Page page) {
    assertThat(page.links().stream().filter(link -> isBroken(page, link)))
        .as("broken links in %s", page)
        .isEmpty();
  }

  @Test
  void theReadmeListsEveryPage() {
    List<String> links = Page.read("README.md").links();
    assertThat(pagesUnder(Page.ROOT.resolve("docs").toFile()).map(Page::title))
        .isNotEmpty()
        .isSubsetOf(links);
  }

  private static boolean isBroken(Page page, String link) {
    if (link.matches("https?://.*")) {
      return false;
    }
    String[] parts = link.split("#", 2);
    Path target = parts[0].isEmpty() ? page.file() : page.file().resolveSibling(parts[0]);
    return !Files.exists(target)
        || (parts.length == 2 && !Page.read(target.normalize()).anchors().contains(parts[1]));
  }

  static Stream<Page> pages() {
    return pagesUnder(Page.ROOT.toFile());
  }

  private static Stream<Page> pagesUnder(File file) {
    if (!file.isDirectory()) {
      return file.getName().endsWith(".md") ? Stream.of(Page.read(file.toPath())) : Stream.empty();
    }
    return Stream.of(Objects.requireNonNull(file.listFiles()))
        .filter(child -> !child.getName().matches("target|\\..*"))
        .flatMap(LinksTest::pagesUnder);
  }
}
