package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Unit;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** One synchronous sender, which no provider can make faster than one sync a send. */
final class Single {
  private static final int SYNCS = 300;
  private static final double TARGET_PERCENT = 90;

  private Single() {}

  static void run(Run run) throws Exception {
    double rate = Measures.steady(run, run.app(), Traffic.SINGLE);
    if (run.profile().slowsSyncs()) {
      run.report(
          "share of the sync rate",
          Unit.PERCENT,
          100 * rate / syncRate(run.directory()),
          TARGET_PERCENT);
    }
  }

  private static double syncRate(Path directory) throws IOException {
    try (FileChannel file =
        FileChannel.open(Files.createTempFile(directory, "sync", null), StandardOpenOption.WRITE)) {
      ByteBuffer page = ByteBuffer.allocateDirect(4096);
      long start = System.nanoTime();
      for (int i = 0; i < SYNCS; i++) {
        file.write(page.clear(), 0);
        file.force(false);
      }
      return SYNCS * 1e9 / (System.nanoTime() - start);
    }
  }
}
