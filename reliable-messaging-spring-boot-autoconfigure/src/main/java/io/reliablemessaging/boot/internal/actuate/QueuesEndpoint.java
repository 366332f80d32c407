package io.reliablemessaging.boot.internal.actuate;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.UnknownQueueException;
import io.reliablemessaging.boot.internal.actuate.QueuesEndpointProperties.Action;
import io.reliablemessaging.internal.policy.Words;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.Producible;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.Selector.Match;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.dao.DataAccessException;
import org.springframework.util.Assert;
import org.springframework.util.MimeType;
import org.springframework.util.MimeTypeUtils;

/** {@link QueueAdmin} over HTTP, and the dashboard that uses it. */
@WebEndpoint(id = QueuesEndpoint.ID, defaultAccess = Access.READ_ONLY)
public final class QueuesEndpoint {

  static final String ID = "queues";

  private static final int DEFAULT_PAGE_SIZE = 50;
  private static final Log log = LogFactory.getLog(QueuesEndpoint.class);

  private final QueueAdmin admin;
  private final QueuesEndpointProperties properties;
  private final List<Action> allowed;
  private final Dashboard dashboard = new Dashboard();

  QueuesEndpoint(QueueAdmin admin, QueuesEndpointProperties properties, Access access) {
    this.admin = admin;
    this.properties = properties;
    this.allowed =
        access == Access.UNRESTRICTED
            ? properties.getAllowedActions().stream().sorted().toList()
            : List.of();
  }

  @ReadOperation
  WebEndpointResponse<Object> overview(SecurityContext caller) {
    return answer(() -> Views.Overview.of(admin.overview(), showsValues(caller)));
  }

  @ReadOperation(
      produces = {"application/json", "application/vnd.spring-boot.actuator.v3+json", "text/html"})
  WebEndpointResponse<Object> read(
      SecurityContext caller,
      @Nullable Wanted wanted,
      @Selector(match = Match.ALL_REMAINING) String[] name,
      @Nullable String queue,
      @Nullable String state,
      @Nullable String selector,
      @Nullable String messageId,
      @Nullable String error,
      @Nullable String after,
      @Nullable Integer limit) {
    QueuePath path = new QueuePath(List.of(name));
    boolean showValues = showsValues(caller);
    return answer(
        () -> {
          Object part =
              path.startsWith(Dashboard.PATH) ? dashboard(path, wanted, showValues) : null;
          if (part != null) {
            return part;
          }
          if (path.endsWith("errors")) {
            return Views.Errors.of(admin.errors(path.parent().queue(queue)), showValues);
          }
          if (!path.endsWith("messages")) {
            return Views.Detail.of(admin.describe(path.queue(queue)));
          }
          if (!showValues && (selector != null || error != null)) {
            throw new SecurityException(
                "A search by selector or error would reveal hidden values. Allow them with"
                    + " management.endpoint.queues.show-values.");
          }
          return Views.Messages.of(
              admin.messages(
                  path.parent().queue(queue),
                  filter(state, selector, messageId, error),
                  after,
                  limit != null ? limit : DEFAULT_PAGE_SIZE),
              showValues);
        });
  }

  /**
   * Boot takes only JSON here, which a page of another site cannot send without CORS consent.
   *
   * @param lasting what a request calls {@code for}; see {@link ActionParameters}
   */
  @WriteOperation
  WebEndpointResponse<Object> act(
      SecurityContext caller,
      @Selector(match = Match.ALL_REMAINING) String[] segments,
      @Nullable String queue,
      @Nullable String what,
      @Nullable String state,
      @Nullable String selector,
      @Nullable String messageId,
      @Nullable String error,
      @Nullable Boolean all,
      @Nullable String lasting) {
    QueuePath path = new QueuePath(List.of(segments));
    return answer(
        () -> {
          Action action = Words.parse(Action.class, "action", path.last());
          String target = path.parent().queue(queue);
          permit(action, target, caller);
          MessageFilter filter = filter(state, selector, messageId, error);
          checkParameters(action, what, filter, all);
          QueueFlow flow =
              what == null ? QueueFlow.RECEIVE : Words.parse(QueueFlow.class, "flow", what);
          Duration time = lasting == null ? null : pauseTime(action, lasting);
          long count = run(action, target, flow, time, filter);
          return new Views.Outcome(target, Words.of(action), count);
        });
  }

  @DeleteOperation
  WebEndpointResponse<Object> delete(
      SecurityContext caller,
      @Selector(match = Match.ALL_REMAINING) String[] segments,
      @Nullable String queue,
      @Nullable Boolean force) {
    return answer(
        () -> {
          String target = new QueuePath(List.of(segments)).queue(queue);
          permit(Action.DELETE, target, caller);
          return new Views.Outcome(
              target, Words.of(Action.DELETE), admin.delete(target, Boolean.TRUE.equals(force)));
        });
  }

  /** An action that ignored a parameter would do more than the caller asked for. */
  private static void checkParameters(
      Action action, @Nullable String what, MessageFilter filter, @Nullable Boolean all) {
    String word = Words.of(action);
    boolean takesWhat = action == Action.PAUSE || action == Action.RESUME;
    if (what != null && !takesWhat) {
      throw new IllegalArgumentException(
          "'%s' takes no 'what', which is for pause and resume. Leave it out.".formatted(word));
    }
    if (takesWhat || action == Action.SWEEP) {
      if (!filter.equals(MessageFilter.all())) {
        throw new IllegalArgumentException(
            "'%s' applies to the whole queue. Leave out state, selector, messageId and error."
                .formatted(word));
      }
      return;
    }
    boolean mayTakeAll = all != null ? all : action != Action.PURGE;
    if (!mayTakeAll && !narrows(filter)) {
      throw new IllegalArgumentException(
          "Give a selector or a messageId, or \"all\": true to %s everything.".formatted(word));
    }
  }

  /** A bare number is refused as in the settings: Boot would take it for milliseconds. */
  private static Duration pauseTime(Action action, String text) {
    if (action != Action.PAUSE) {
      throw new IllegalArgumentException(
          "'%s' takes no 'for', which only pause has. Leave it out.".formatted(Words.of(action)));
    }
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

  /** An empty error is one group of dead letters, but it is also what any other message has. */
  private static boolean narrows(MessageFilter filter) {
    String error = filter.error();
    return filter.selector() != null
        || filter.messageId() != null
        || (error != null && (!error.isEmpty() || filter.state() == MessageState.DEAD_LETTER));
  }

  private long run(
      Action action, String queue, QueueFlow flow, @Nullable Duration time, MessageFilter filter) {
    return switch (action) {
      case PAUSE -> {
        if (time == null) {
          admin.pause(queue, flow);
        } else {
          admin.pause(queue, flow, time);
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
      case SWEEP -> admin.sweep(queue);
      case DELETE -> throw new IllegalArgumentException("Remove a queue with the DELETE method.");
    };
  }

  /** Returns null for a request that is about a queue whose name starts with "dashboard". */
  private @Nullable Object dashboard(QueuePath path, @Nullable Wanted wanted, boolean showValues) {
    if (path.segments().size() == 1) {
      boolean queueMeant =
          wanted != Wanted.HTML
              && admin.overview().queues().stream().anyMatch(q -> q.name().equals(Dashboard.PATH));
      return queueMeant ? null : dashboard.file(Dashboard.PAGE);
    }
    if (!path.last().equals(Dashboard.STATE)) {
      return dashboard.file(path.last());
    }
    return new Views.DashboardState(
        Views.Overview.of(admin.overview(), showValues),
        admin.diagnose(),
        allowed.stream().map(Words::of).toList(),
        showValues);
  }

  private void permit(Action action, String queue, SecurityContext caller) {
    if (!allowed.contains(action)) {
      throw new SecurityException(
          "'%s' is not in management.endpoint.queues.allowed-actions.".formatted(Words.of(action)));
    }
    Principal user = caller.getPrincipal();
    if (user != null) {
      String line = "%s asks for %s on '%s'".formatted(user.getName(), Words.of(action), queue);
      log.info(line.replaceAll("\\p{Cc}", " "));
    }
  }

  private boolean showsValues(SecurityContext caller) {
    return properties.getShowValues().isShown(caller, properties.getRoles());
  }

  private static MessageFilter filter(
      @Nullable String state,
      @Nullable String selector,
      @Nullable String messageId,
      @Nullable String error) {
    MessageState parsed = state == null ? null : Words.parse(MessageState.class, "state", state);
    return new MessageFilter(parsed, selector, messageId, error);
  }

  private static WebEndpointResponse<Object> answer(Supplier<Object> call) {
    try {
      Object body = call.get();
      return body instanceof Dashboard.File file
          ? new WebEndpointResponse<>(file.content(), file.type())
          : json(200, body);
    } catch (UnknownQueueException e) {
      return failure(404, e.getMessage());
    } catch (IllegalArgumentException e) {
      return failure(400, e.getMessage());
    } catch (SecurityException e) {
      return failure(403, e.getMessage());
    } catch (IllegalStateException e) {
      return failure(409, e.getMessage());
    } catch (DataAccessException e) {
      // A driver's text can quote the URL or a row, so it goes to the log alone.
      log.debug("The store failed a call of the queues endpoint", e);
      return failure(503, "The store does not answer. The log has the cause.");
    }
  }

  static WebEndpointResponse<Object> failure(int status, @Nullable String error) {
    return json(status, new Views.Failure(String.valueOf(error)));
  }

  private static WebEndpointResponse<Object> json(int status, Object body) {
    return new WebEndpointResponse<>(body, status, MimeTypeUtils.APPLICATION_JSON);
  }

  /** Tells a browser from a program. Boot picks the last constant that the request accepts. */
  enum Wanted implements Producible<Wanted> {
    JSON,
    HTML;

    @Override
    public MimeType getProducedMimeType() {
      return this == HTML ? MimeTypeUtils.TEXT_HTML : MimeTypeUtils.APPLICATION_JSON;
    }

    @Override
    public boolean isDefault() {
      return this == JSON;
    }
  }
}
