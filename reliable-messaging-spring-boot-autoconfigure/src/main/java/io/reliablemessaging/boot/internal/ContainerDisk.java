package io.reliablemessaging.boot.internal;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a directory goes with the Linux container that this process runs in.
 *
 * @param root where {@code /proc} and the runtimes' marker files are
 * @param runtime the environment variable {@code container}, which some runtimes set
 */
record ContainerDisk(Path root, @Nullable String runtime) {

  /** Not LXC or systemd-nspawn, whose containers keep their files as a machine does. */
  private static final Set<String> RUNTIMES = Set.of("docker", "podman", "oci", "crio");

  private static final Set<String> LAYERED = Set.of("overlay", "fuse.fuse-overlayfs", "aufs");
  private static final Set<String> IN_MEMORY = Set.of("tmpfs", "ramfs");
  private static final Pattern CGROUP =
      Pattern.compile("kubepods|(docker|libpod|containerd|crio|nerdctl)[-/:][0-9a-f]{64}");
  private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");

  private record Mount(String point, String type) {}

  boolean loses(Path directory) {
    try {
      List<String> mounts = read("proc/self/mountinfo").lines().toList();
      Mount mount = mountOf(resolved(directory), mounts);
      return (mount.point.equals("/") || IN_MEMORY.contains(mount.type)) && isContainer(mounts);
    } catch (IOException e) {
      // Not Linux.
      return false;
    }
  }

  /** containerd leaves no marker, but its root is made of layers. */
  private boolean isContainer(List<String> mounts) throws IOException {
    return (runtime != null && RUNTIMES.contains(runtime))
        || Files.exists(root.resolve(".dockerenv"))
        || Files.exists(root.resolve("run/.containerenv"))
        || LAYERED.contains(mountOf("/", mounts).type)
        || CGROUP.matcher(read("proc/self/cgroup")).find();
  }

  /** The directory may not exist yet, and a link on the way may lead to a volume. */
  private static String resolved(Path directory) throws IOException {
    Path parent = directory.getParent();
    return Files.exists(directory) || parent == null
        ? directory.toRealPath().toString()
        : Path.of(resolved(parent)).resolve(directory.getFileName()).normalize().toString();
  }

  /** The innermost mount, and of those at one point the last. See proc_pid_mountinfo(5). */
  private static Mount mountOf(String path, List<String> mounts) {
    var found = new Mount("", "");
    for (String line : mounts) {
      List<String> fields = List.of(line.split(" "));
      String point =
          ESCAPE
              .matcher(fields.get(4))
              .replaceAll(
                  octal ->
                      Matcher.quoteReplacement(
                          Character.toString(Integer.parseInt(octal.group(1), 8))));
      if ((point.equals("/") || (path + "/").startsWith(point + "/"))
          && point.length() >= found.point.length()) {
        found = new Mount(point, fields.get(fields.indexOf("-") + 1));
      }
    }
    return found;
  }

  private String read(String file) throws IOException {
    return new String(Files.readAllBytes(root.resolve(file)), StandardCharsets.UTF_8);
  }
}
