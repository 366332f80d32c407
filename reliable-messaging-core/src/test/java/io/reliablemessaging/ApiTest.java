package io.reliablemessaging;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaConstructor;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaMethod;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.util.ReflectionUtils;

/** Public names in the API's packages are promises, so each must be one that the docs make. */
class ApiTest {

  private static final String ROOT = "io.reliablemessaging";
  private static final Set<String> PACKAGES = Set.of(ROOT, ROOT + ".listener");
  private static final Pattern ROW = Pattern.compile("(?m)^\\| `([A-Z][\\w.]*)` \\|(.*)$");
  private static final Pattern PROPERTY = Pattern.compile("(?:get|set|is)([A-Z]\\w*)");

  private static final List<JavaClass> API =
      new ClassFileImporter()
              .withImportOption(
                  file -> file.matches(Pattern.compile(".*/reliablemessaging/(listener/)?[^/]+")))
              .importPath("target/classes")
              .stream()
              .filter(ApiTest::isApi)
              .toList();

  @Test
  void theDocsListExactlyThePublicTypes() throws IOException {
    assertThat(API.stream().map(ApiTest::name))
        .containsExactlyInAnyOrderElementsOf(rows().keySet());
  }

  @Test
  void theDocsShowEveryPublicMember() throws IOException {
    Map<String, String> rows = rows();
    String keys = Files.readString(Path.of("../docs/configuration.md"));
    List<String> missing = new ArrayList<>();
    for (JavaClass type : API) {
      String row = rows.getOrDefault(name(type), "");
      members(type)
          .filter(member -> !isInherited(member) && !isShown(member, row) && !isKey(member, keys))
          .forEach(member -> missing.add(member.getFullName()));
    }
    assertThat(missing).as("public, but not in docs/api.md").isEmpty();
  }

  @Test
  void noSignatureShowsAnInternalType() {
    assertThat(API)
        .allSatisfy(
            type ->
                assertThat(typesShownBy(type))
                    .as(type.getName())
                    .filteredOn(shown -> shown.getPackageName().startsWith(ROOT))
                    .allMatch(ApiTest::isApi));
  }

  private static Stream<JavaClass> typesShownBy(JavaClass type) {
    return Stream.concat(
        Stream.concat(type.getSuperclass().stream(), type.getInterfaces().stream())
            .flatMap(parent -> parent.getAllInvolvedRawTypes().stream()),
        members(type).flatMap(member -> member.getAllInvolvedRawTypes().stream()));
  }

  private static boolean isApi(JavaClass type) {
    return PACKAGES.contains(type.getPackageName())
        && isVisible(type)
        && type.getEnclosingClass().map(ApiTest::isApi).orElse(true);
  }

  private static boolean isVisible(HasModifiers element) {
    Set<JavaModifier> modifiers = element.getModifiers();
    return !modifiers.contains(JavaModifier.SYNTHETIC)
        && (modifiers.contains(JavaModifier.PUBLIC) || modifiers.contains(JavaModifier.PROTECTED));
  }

  private static Stream<JavaMember> members(JavaClass type) {
    return type.getMembers().stream().filter(ApiTest::isVisible);
  }

  /** What a supertype declares, or the language gives to every enum and record. */
  private static boolean isInherited(JavaMember member) {
    JavaClass owner = member.getOwner();
    if (!(member instanceof JavaMethod method)) {
      return member instanceof JavaConstructor && owner.isRecord();
    }
    Class<?>[] parameters = method.reflect().getParameterTypes();
    return (owner.isEnum() && Set.of("values", "valueOf").contains(method.getName()))
        || Stream.concat(owner.getRawSuperclass().stream(), owner.getRawInterfaces().stream())
            .anyMatch(
                parent ->
                    ReflectionUtils.findMethod(parent.reflect(), method.getName(), parameters)
                        != null);
  }

  /** A method or constructor must be shown with as many parameters as it has. */
  private static boolean isShown(JavaMember member, String row) {
    if (!(member instanceof JavaCodeUnit code)) {
      return row.contains("`" + member.getName() + "`");
    }
    String name = code.isConstructor() ? "new" : code.getName();
    String parameters =
        String.join(", ", Collections.nCopies(code.getParameters().size(), "[\\w…]+"));
    return Pattern.compile("`" + name + "\\(" + parameters + "\\)`").matcher(row).find()
        || (parameters.isEmpty() && code.getOwner().isRecord() && row.contains("`" + name + "`"));
  }

  /** The settings' properties are shown as their keys. */
  private static boolean isKey(JavaMember member, String reference) {
    Matcher property = PROPERTY.matcher(member.getName());
    if (!member.getOwner().getName().contains("Settings") || !property.matches()) {
      return false;
    }
    String key = property.group(1).replaceAll("(?<=.)(?=[A-Z])", "-").toLowerCase(Locale.ROOT);
    return Pattern.compile("(?m)^\\| `([\\w.]+\\.)?" + key + "[.`]").matcher(reference).find();
  }

  private static String name(JavaClass type) {
    return type.getName().substring(type.getPackageName().length() + 1).replace('$', '.');
  }

  private static Map<String, String> rows() throws IOException {
    Map<String, String> rows = new HashMap<>();
    ROW.matcher(Files.readString(Path.of("../docs/api.md")))
        .results()
        .forEach(row -> rows.put(row.group(1), row.group(2)));
    return rows;
  }
}
