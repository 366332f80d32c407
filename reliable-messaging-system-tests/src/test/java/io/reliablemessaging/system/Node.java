package io.reliablemessaging.system;

import io.reliablemessaging.system.NodeApplication.Command;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.TcpProxy;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A {@link NodeApplication} in a child JVM, with its own proxy to a database server. */
record Node(int number, ChildJvm jvm, TcpProxy proxy, Path log) {

  static Node launch(int number, TestDatabase database, Path directory, List<String> properties) {
    TcpProxy proxy = database.store() == TestStore.EMBEDDED ? null : TcpProxy.to(database);
    ChildJvm jvm =
        Applications.start(
            NodeApplication.class,
            proxy == null ? database : database.through(proxy.port()),
            Stream.concat(Stream.of("node.number=" + number), properties.stream())
                .toArray(String[]::new));
    return new Node(number, jvm, proxy, directory.resolve("node-" + number + ".log"));
  }

  void tell(Command command) {
    jvm.send(command.name());
  }

  void kill() throws IOException {
    jvm.kill();
    if (proxy != null) {
      proxy.close();
    }
    Files.write(log, jvm.lines());
  }
}
