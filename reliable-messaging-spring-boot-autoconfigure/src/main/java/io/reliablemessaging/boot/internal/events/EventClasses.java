package io.reliablemessaging.boot.internal.events;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.util.ClassUtils;

/**
 * Finds the class that a message names. Anyone who can send to the queue chooses that name, so a
 * class is loaded only after its file has shown it to be a subtype of the listener's parameter.
 */
record EventClasses(Class<?> declared, ClassLoader loader) {

  private static final Pattern NAME = Pattern.compile("[\\p{javaJavaIdentifierPart}.]{1,1000}");

  /**
   * Null if there is no such class.
   *
   * @throws IllegalArgumentException if it is not a subtype
   */
  @Nullable Class<?> load(String name) {
    if (name.equals(declared.getName())) {
      return declared;
    }
    ClassReader file = NAME.matcher(name).matches() ? file(name.replace('.', '/')) : null;
    if (file == null) {
      return null;
    }
    if (!isSubtype(file)) {
      throw new IllegalArgumentException("it is a " + name + ", not a " + declared.getName());
    }
    return ClassUtils.resolveClassName(name, loader);
  }

  private boolean isSubtype(ClassReader file) {
    return isDeclaredOrBelow(file.getSuperName())
        || Arrays.stream(file.getInterfaces()).anyMatch(this::isDeclaredOrBelow);
  }

  private boolean isDeclaredOrBelow(@Nullable String path) {
    if (path == null || path.startsWith("java/")) {
      return false;
    }
    if (path.replace('/', '.').equals(declared.getName())) {
      return true;
    }
    ClassReader file = file(path);
    return file != null && isSubtype(file);
  }

  private @Nullable ClassReader file(String path) {
    try (InputStream in = loader.getResourceAsStream(path + ClassUtils.CLASS_FILE_SUFFIX)) {
      return in == null ? null : new ClassReader(in);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
