package io.reliablemessaging.testing;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectUniqueId;
import static org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder.request;

import java.io.IOException;
import java.io.PrintWriter;
import java.lang.ProcessBuilder.Redirect;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/**
 * Runs a test where it may mount a tmpfs: in this JVM if that has the right, and otherwise in a
 * child JVM with user and mount namespaces of its own, which Linux gives to ordinary users.
 */
final class MountRights implements InvocationInterceptor {

  /** The user stays the same, because PostgreSQL refuses to run as root. */
  private static final List<String> IN_NAMESPACES =
      List.of("unshare", "--user", "--map-current-user", "--keep-caps", "--mount");

  @Override
  public void interceptTestMethod(
      Invocation<@Nullable Void> test,
      ReflectiveInvocationContext<Method> method,
      ExtensionContext context)
      throws Throwable {
    if (canMount(List.of())) {
      test.proceed();
      return;
    }
    test.skip();
    if (!canMount(IN_NAMESPACES)) {
      throw Prerequisite.missing("the right to mount a tmpfs, as root or in a user namespace");
    }
    try (ChildJvm child =
        ChildJvm.startUnder(IN_NAMESPACES, MountRights.class, context.getUniqueId())) {
      if (child.awaitExit() != 0) {
        throw new AssertionError(String.join("\n", child.lines()));
      }
    }
  }

  @Override
  public void interceptTestTemplateMethod(
      Invocation<@Nullable Void> test,
      ReflectiveInvocationContext<Method> method,
      ExtensionContext context)
      throws Throwable {
    interceptTestMethod(test, method, context);
  }

  private static boolean canMount(List<String> wrapper) throws InterruptedException {
    List<String> command = new ArrayList<>(wrapper);
    command.addAll(List.of("sh", "-c", "mount -t tmpfs tmpfs \"$1\" && umount \"$1\"", "sh"));
    command.add(Scratch.directory("mount").toString());
    try {
      return new ProcessBuilder(command).redirectError(Redirect.DISCARD).start().waitFor() == 0;
    } catch (IOException noSuchProgram) {
      return false;
    }
  }

  /** The child JVM: runs the test with the given unique id, and ends with 0 only if it passed. */
  public static void main(String[] arguments) {
    var listener = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(request().selectors(selectUniqueId(arguments[0])).build(), listener);
    var summary = listener.getSummary();
    summary.printFailuresTo(new PrintWriter(System.out, true));
    System.exit(summary.getTestsSucceededCount() == 1 ? 0 : 1);
  }
}
