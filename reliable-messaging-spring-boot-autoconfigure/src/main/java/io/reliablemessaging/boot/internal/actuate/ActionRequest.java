package io.reliablemessaging.boot.internal.actuate;

import io.reliablemessaging.BulkAction;
import io.reliablemessaging.DryRun;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.boot.internal.actuate.QueuesEndpointProperties.Action;
import io.reliablemessaging.internal.policy.Words;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.Assert;

/**
 * An action and its parameters. One that ignored a parameter would do more than the caller asked
 * for, so each that does not suit it is refused.
 *
 * @param lasting what a request calls {@code for}
 */
record ActionRequest(
    Action action,
    String queue,
    MessageFilter filter,
    @Nullable String what,
    @Nullable Boolean all,
    @Nullable String lasting,
    @Nullable String to,
    boolean dryRun) {

  private static final String USE_DELETE = "Remove a queue with the DELETE method.";

  Views.Outcome run(QueueAdmin admin) {
    check();
    if (dryRun) {
      DryRun counted =
          to == null
              ? admin.dryRun(BulkAction.valueOf(action.name()), queue, filter)
              : admin.dryRunMove(queue, filter, to);
      return new Views.Outcome(queue, Words.of(action), counted.count(), true, counted.upTo());
    }
    return Views.Outcome.of(queue, action, act(admin));
  }

  private long act(QueueAdmin admin) {
    QueueFlow flow = what == null ? QueueFlow.RECEIVE : Words.parse(QueueFlow.class, "flow", what);
    return switch (action) {
      case PAUSE -> {
        if (lasting == null) {
          admin.pause(queue, flow);
        } else {
          admin.pause(queue, flow, pauseTime(lasting));
        }
        yield 0;
      }
      case RESUME -> {
        admin.resume(queue, flow);
        yield 0;
      }
      case REDRIVE -> admin.redrive(queue, filter);
      case REPLAY -> admin.replay(queue, filter);
      case RELEASE -> admin.release(queue, filter);
      case PURGE -> admin.purge(queue, filter);
      case MOVE -> admin.move(queue, filter, Objects.requireNonNull(to));
      case SWEEP -> admin.sweep(queue);
      case DELETE -> throw new IllegalArgumentException(USE_DELETE);
    };
  }

  private void check() {
    String word = Words.of(action);
    boolean takesWhat = action == Action.PAUSE || action == Action.RESUME;
    Assert.isTrue(action != Action.DELETE, USE_DELETE);
    Assert.isTrue(
        what == null || takesWhat,
        "'%s' takes no 'what', which is for pause and resume. Leave it out.".formatted(word));
    Assert.isTrue(
        lasting == null || action == Action.PAUSE,
        "'%s' takes no 'for', which only pause has. Leave it out.".formatted(word));
    Assert.isTrue(
        to == null || action == Action.MOVE,
        "'%s' takes no 'to', which only move has. Leave it out.".formatted(word));
    Assert.isTrue(
        to != null || action != Action.MOVE || dryRun,
        "Give 'to', the queue to move the messages to.");
    if (takesWhat || action == Action.SWEEP) {
      Assert.isTrue(
          filter.equals(MessageFilter.all()) && !dryRun,
          "'%s' applies to the whole queue. Leave out state, selector, messageId, error, reason, text, dryRun and upTo."
              .formatted(word));
      return;
    }
    // Whoever has seen a dry run's count knows what goes.
    boolean mayTakeAll =
        all != null ? all : action != Action.PURGE || dryRun || filter.upTo() != null;
    Assert.isTrue(
        mayTakeAll || narrows(),
        "Give a selector or a messageId, or \"all\": true to %s everything.".formatted(word));
  }

  /** An empty error is one group of dead letters, but it is also what any other message has. */
  private boolean narrows() {
    String error = filter.error();
    return filter.selector() != null
        || filter.messageId() != null
        || filter.text() != null
        || filter.reason() != null
        || (error != null && (!error.isEmpty() || filter.state() == MessageState.DEAD_LETTER));
  }

  /** A bare number is refused as in the settings: Boot would take it for milliseconds. */
  private static Duration pauseTime(String text) {
    String refusal =
        "'for' cannot be '%s'. Give a whole number and a unit, such as 30s, 15m, 2h or 1d."
            .formatted(text);
    Assert.isTrue(!text.matches("[+-]?\\d*"), refusal);
    try {
      return DurationStyle.detectAndParse(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(refusal, e);
    }
  }
}
