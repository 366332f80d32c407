package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.failsSaying;
import static io.reliablemessaging.boot.Contexts.starter;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.Prerequisite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;

class ContainerTest {

  @Test
  void aContainerWithNoVolumeNeedsTheEmbeddedStoreToBeChosen() throws IOException {
    Path memory = Path.of("/dev/shm");
    if (!Files.isWritable(memory) || !Files.getFileStore(memory).type().equals("tmpfs")) {
      throw Prerequisite.missing("a writable tmpfs at " + memory);
    }
    Path home = Files.createTempDirectory(memory, "rm-test");
    try (ChildJvm child =
        ChildJvm.start(
            Map.of("container", "podman"), List.of("-Duser.dir=" + home), InContainer.class)) {
      assertThat(child.awaitExit()).as("%s", child.lines()).isZero();
    } finally {
      FileSystemUtils.deleteRecursively(home);
    }
  }

  static final class InContainer {

    public static void main(String[] arguments) {
      starter().run(failsSaying("container", "rm-data", "volume", "rm.store.type=embedded"));
      assertThat(Path.of("rm-data")).doesNotExist();
      for (String choice :
          List.of("rm.store.temporary=true", "rm.store.type=embedded", "rm.store.directory=own")) {
        starter().withPropertyValues(choice).run(Contexts::assertRoundTrip);
      }
    }
  }
}
