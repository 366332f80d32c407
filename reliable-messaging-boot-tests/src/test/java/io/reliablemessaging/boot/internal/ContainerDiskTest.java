package io.reliablemessaging.boot.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The machines are made up, since a test cannot choose what it runs in. */
@DisabledOnOs(OS.WINDOWS)
class ContainerDiskTest {

  @ParameterizedTest
  @CsvSource({
    "btrfs, .dockerenv, , /no-app/rm-data, true",
    "btrfs, run/.containerenv, , /no-app/rm-data, true",
    "btrfs, , podman, /no-app/rm-data, true",
    "overlay, , , /no-app/rm-data, true",
    "overlay, , , /no-volume-2/rm-data, true",
    "overlay, , , /no-volume/memory/rm-data, true",
    "overlay, .dockerenv, , /no-volume, false",
    "overlay, .dockerenv, , /no-volume/app/rm-data, false",
    "overlay, .dockerenv, , /no such volume/rm-data, false",
    "ext4, , , /no-app/rm-data, false",
    "ext4, , , /no-volume/memory/rm-data, false",
    "ext4, , lxc, /no-app/rm-data, false"
  })
  void onlyAContainersOwnLayerAndMemoryAreLost(
      String rootType,
      String marker,
      String runtime,
      String directory,
      boolean lost,
      @TempDir Path root)
      throws IOException {
    Files.createDirectories(root.resolve("run"));
    Path self = Files.createDirectories(root.resolve("proc/self"));
    Files.writeString(self.resolve("cgroup"), "0::/system.slice/docker.service\n");
    Files.writeString(
        self.resolve("mountinfo"),
        """
        30 1 0:40 / / rw,relatime master:1 - %s root rw
        31 30 8:1 /volumes/a/_data /no-volume rw - ext4 /dev/sda1 rw
        32 31 0:41 / /no-volume/memory rw - tmpfs tmpfs rw
        33 30 8:1 /volumes/b/_data /no\\040such\\040volume rw - ext4 /dev/sda1 rw
        """
            .formatted(rootType));
    if (marker != null) {
      Files.createFile(root.resolve(marker));
    }
    assertThat(new ContainerDisk(root, runtime).loses(Path.of(directory))).isEqualTo(lost);
  }
}
