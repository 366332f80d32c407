package io.reliablemessaging.boot.internal.actuate;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueDetail;
import io.reliablemessaging.UnknownQueueException;
import io.reliablemessaging.boot.internal.actuate.QueuesEndpointProperties.Action;
import io.reliablemessaging.internal.admin.ShardDownException;
import io.reliablemessaging.internal.policy.Words;
import java.security.Principal;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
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

  private final QueueAdmin whole;
  private final QueuesEndpointProperties properties;
  private final List<Action> allowed;
  private final Dashboard dashboard = new Dashboard();

  QueuesEndpoint(QueueAdmin admin, QueuesEndpointProperties properties, Access access) {
    this.whole = admin;
    this.properties = properties;
    this.allowed =
        access == Access.UNRESTRICTED
            ? properties.getAllowedActions().stream().sorted().toList()
            : List.of();
  }

  @ReadOperation
  WebEndpointResponse<Object> overview(SecurityContext caller, @Nullable String shard) {
    return answer(
        () -> Views.Overview.of(admin(shard).overview(), whole.shards(), showsValues(caller)));
  }

  private QueueAdmin admin(@Nullable String shard) {
    return shard == null ? whole : whole.shard(shard);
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
      @Nullable String reason,
      @Nullable String text,
      @Nullable String q,
      @Nullable String after,
      @Nullable Integer limit,
      @Nullable String shard) {
    QueuePath path = new QueuePath(List.of(name));
    boolean showValues = showsValues(caller);
    return answer(
        () -> {
          QueueAdmin admin = admin(shard);
          Object part = null;
          if (path.startsWith(Dashboard.PATH)) {
            part = dashboard(admin, path, wanted, showValues);
          } else if (path.parent().isPlaceholder()) {
            part = acrossQueues(admin, path.last(), queue, q, showValues);
          }
          if (part != null) {
            return part;
          }
          if (path.endsWith("errors")) {
            return Views.Errors.of(admin.errors(path.parent().queue(queue)), showValues);
          }
          if (!path.endsWith("messages")) {
            return Views.Detail.of(describe(admin, path, queue));
          }
          if (selector != null || error != null || text != null) {
            requireValues(showValues, "selector, error or text");
          }
          return Views.Messages.of(
              admin.messages(
                  path.parent().queue(queue),
                  new MessageFilter(state(state), selector, messageId, error, reason, text, null),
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
      @Nullable String reason,
      @Nullable String text,
      @Nullable Boolean all,
      @Nullable String lasting,
      @Nullable String to,
      @Nullable String dryRun,
      @Nullable String upTo,
      @Nullable String shard) {
    QueuePath path = new QueuePath(List.of(segments));
    return answer(
        () -> {
          Action action = Words.parse(Action.class, "action", path.last());
          String target = path.parent().queue(queue);
          // Boot would read an empty text as no flag, and the action would run.
          Assert.isTrue(
              dryRun == null || dryRun.matches("true|false"), "'dryRun' must be true or false.");
          boolean counts = "true".equals(dryRun);
          permit(action, counts ? "a dry run of " : "", target, caller);
          if (text != null) {
            // Counts would spell out a body, a letter at a time.
            requireValues(showsValues(caller), "text");
          }
          var filter =
              new MessageFilter(state(state), selector, messageId, error, reason, text, upTo);
          return new ActionRequest(action, target, filter, what, all, lasting, to, counts)
              .run(admin(shard));
        });
  }

  @DeleteOperation
  WebEndpointResponse<Object> delete(
      SecurityContext caller,
      @Selector(match = Match.ALL_REMAINING) String[] segments,
      @Nullable String queue,
      @Nullable Boolean force,
      @Nullable String shard) {
    return answer(
        () -> {
          String target = new QueuePath(List.of(segments)).queue(queue);
          permit(Action.DELETE, "", target, caller);
          return Views.Outcome.of(
              target, Action.DELETE, admin(shard).delete(target, Boolean.TRUE.equals(force)));
        });
  }

  /** A path of several segments is a name with slashes, or else ends in a mistaken part. */
  private static QueueDetail describe(QueueAdmin admin, QueuePath path, @Nullable String queue) {
    if (queue != null && path.parent().isPlaceholder()) {
      throw new QueuePath.Unknown(path);
    }
    try {
      return admin.describe(path.queue(queue));
    } catch (UnknownQueueException e) {
      throw path.segments().size() > 1 ? new QueuePath.Unknown(path) : e;
    }
  }

  /** Returns null for a request that is about a queue whose name starts with "-/". */
  private @Nullable Object acrossQueues(
      QueueAdmin admin,
      String resource,
      @Nullable String queue,
      @Nullable String q,
      boolean showValues) {
    return switch (resource) {
      case "find" -> {
        requireValues(showValues, "key, correlation id or message id");
        Assert.isTrue(queue == null, "'find' looks in all queues. Leave out 'queue'.");
        yield Views.Found.of(admin.find(Objects.requireNonNullElse(q, "")), true);
      }
      case "schedules" -> Views.Found.of(admin.schedules(queue), showValues);
      case "fan-outs" -> Views.Found.of(admin.fanOuts(queue), showValues);
      case "tenants" -> {
        Assert.notNull(queue, "Give 'queue', whose tenants to count.");
        yield Views.Backlogs.of(admin.tenants(queue), showValues);
      }
      default -> null;
    };
  }

  private static void requireValues(boolean showValues, String searchedBy) {
    if (!showValues) {
      throw new SecurityException(
          "A search by %s would reveal hidden values. Allow them with management.endpoint.queues.show-values."
              .formatted(searchedBy));
    }
  }

  /** Returns null for a request that is about a queue whose name starts with "dashboard". */
  private @Nullable Object dashboard(
      QueueAdmin admin, QueuePath path, @Nullable Wanted wanted, boolean showValues) {
    if (path.segments().size() == 1) {
      boolean queueMeant =
          wanted != Wanted.HTML
              && admin.overview().queues().stream().anyMatch(q -> q.name().equals(Dashboard.PATH));
      return queueMeant ? null : dashboard.file(Dashboard.PAGE);
    }
    if (!path.last().equals(Dashboard.STATE)) {
      return dashboard.file(path.last());
    }
    // First, because it fails without waiting once the node has lost its lease.
    Diagnosis diagnosis = admin.diagnose();
    return new Views.DashboardState(
        Views.Overview.of(admin.overview(), whole.shards(), showValues),
        diagnosis,
        allowed.stream().map(Words::of).toList(),
        showValues,
        Instant.now());
  }

  private void permit(Action action, String manner, String queue, SecurityContext caller) {
    if (!allowed.contains(action)) {
      throw new SecurityException(
          "'%s' is not in management.endpoint.queues.allowed-actions.".formatted(Words.of(action)));
    }
    Principal user = caller.getPrincipal();
    if (user != null) {
      String line =
          "%s asks for %s%s on '%s'".formatted(user.getName(), manner, Words.of(action), queue);
      log.info(line.replaceAll("\\p{Cc}", " "));
    }
  }

  private boolean showsValues(SecurityContext caller) {
    return properties.getShowValues().isShown(caller, properties.getRoles());
  }

  private static @Nullable MessageState state(@Nullable String word) {
    return word == null ? null : Words.parse(MessageState.class, "state", word);
  }

  private static WebEndpointResponse<Object> answer(Supplier<Object> call) {
    try {
      Object body = call.get();
      return body instanceof Dashboard.File file
          ? new WebEndpointResponse<>(file.content(), file.type())
          : json(200, body);
    } catch (UnknownQueueException | QueuePath.Unknown e) {
      return failure(404, e.getMessage());
    } catch (IllegalArgumentException e) {
      return failure(400, e.getMessage());
    } catch (SecurityException e) {
      return failure(403, e.getMessage());
    } catch (IllegalStateException e) {
      return failure(409, e.getMessage());
    } catch (ShardDownException e) {
      return json(503, new Views.Failure(String.valueOf(e.getMessage()), "store-down"));
    } catch (DataAccessException e) {
      // A driver's text can quote the URL or a row, so it goes to the log alone.
      log.debug("The store failed a call of the queues endpoint", e);
      return json(
          503,
          new Views.Failure("The store does not answer. The log has the cause.", "store-down"));
    }
  }

  static WebEndpointResponse<Object> failure(int status, @Nullable String error) {
    return json(status, new Views.Failure(String.valueOf(error), null));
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
