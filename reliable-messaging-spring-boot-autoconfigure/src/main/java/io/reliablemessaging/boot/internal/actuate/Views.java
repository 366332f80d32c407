package io.reliablemessaging.boot.internal.actuate;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.ErrorGroup;
import io.reliablemessaging.Matches;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueDetail;
import io.reliablemessaging.QueueOverview;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.QueueSweeper;
import io.reliablemessaging.ShardStatus;
import io.reliablemessaging.Tenants;
import io.reliablemessaging.internal.policy.Words;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SanitizableData;

/** The endpoint's answers. Everything that {@code show-values} hides is hidden here. */
final class Views {

  private static final String HIDDEN = SanitizableData.SANITIZED_VALUE;

  private Views() {}

  private static @Nullable String hide(@Nullable String value) {
    return value == null ? null : HIDDEN;
  }

  record Overview(
      QueueOverview.Store store,
      Sweeper sweeper,
      List<Row> queues,
      @JsonInclude(Include.NON_EMPTY) List<ShardStatus> shards)
      implements OperationResponseBody {

    static Overview of(QueueOverview overview, List<ShardStatus> shards, boolean showValues) {
      QueueSweeper.Status sweeper = overview.sweeper();
      String error = showValues ? sweeper.lastError() : hide(sweeper.lastError());
      return new Overview(
          overview.store(),
          new Sweeper(sweeper.lastRun(), sweeper.lastDeleted(), sweeper.behind(), error),
          overview.queues().stream().map(Row::of).toList(),
          shards);
    }
  }

  @JsonInclude(Include.ALWAYS)
  record Sweeper(
      @Nullable Instant lastRun, long lastDeleted, boolean behind, @Nullable String lastError) {}

  /** Writes {@code countedAt} itself, because the actuator's mapper leaves out a null. */
  @JsonInclude(Include.ALWAYS)
  record Row(
      @JsonUnwrapped @JsonIgnoreProperties({"countedAt", "state"}) QueueStatus status,
      @Nullable Instant countedAt,
      String state,
      double lagSeconds) {

    static Row of(QueueStatus status) {
      return new Row(status, status.countedAt(), Words.of(status.state()), status.lagSeconds());
    }
  }

  record Detail(
      @JsonUnwrapped Row row, @JsonUnwrapped @JsonIgnoreProperties("status") QueueDetail detail)
      implements OperationResponseBody {

    static Detail of(QueueDetail detail) {
      return new Detail(Row.of(detail.status()), detail);
    }
  }

  @JsonInclude(Include.ALWAYS)
  record Messages(List<Message> messages, @Nullable String next) implements OperationResponseBody {

    static Messages of(MessagePage page, boolean showValues) {
      return new Messages(
          page.messages().stream().map(entry -> Message.of(entry, showValues)).toList(),
          page.next());
    }
  }

  /**
   * Writes an entry's values beside its other fields. A schedule keeps its timing in properties,
   * but that is no secret of the application, so it has fields that are never hidden.
   */
  record Message(
      @JsonUnwrapped @JsonIgnoreProperties("values") MessagePage.Entry entry,
      @Nullable Object cron,
      @Nullable Object zone,
      @Nullable Object missed,
      @JsonUnwrapped MessagePage.Values values) {

    /** The entry is copied, so that hidden values are nowhere in the answer. */
    static Message of(MessagePage.Entry entry, boolean showValues) {
      MessagePage.Values values = entry.values();
      Map<String, Object> properties = new LinkedHashMap<>(values.properties());
      boolean schedule = entry.state().equals(Words.of(MessageState.SCHEDULED));
      Object cron = schedule ? properties.remove("JMS_RM_Cron") : null;
      Object zone = schedule ? properties.remove("JMS_RM_Zone") : null;
      Object missed = schedule ? properties.remove("JMS_RM_Missed") : null;
      var shown =
          new MessagePage.Entry(
              entry.messageId(),
              entry.state(),
              entry.type(),
              entry.size(),
              entry.priority(),
              entry.deliveryCount(),
              entry.sentAt(),
              entry.dueAt(),
              entry.expiresAt(),
              entry.originalQueue(),
              entry.deadReason(),
              showValues ? shown(values, properties) : hidden(values, properties.keySet()),
              entry.queue(),
              entry.replyTo(),
              entry.attempts(),
              showValues
                  ? entry.failures()
                  : entry.failures().stream().map(Message::hidden).toList(),
              entry.acknowledgedAt(),
              entry.acknowledgedBy(),
              entry.fanOut());
      return new Message(shown, cron, zone, missed, shown.values());
    }

    private static MessagePage.Values shown(
        MessagePage.Values values, Map<String, Object> properties) {
      return new MessagePage.Values(
          values.body(),
          values.truncated(),
          values.correlationId(),
          properties,
          values.lastError(),
          values.jmsType());
    }

    private static MessagePage.Values hidden(MessagePage.Values values, Set<String> names) {
      Map<String, Object> properties = new LinkedHashMap<>();
      names.forEach(name -> properties.put(name, HIDDEN));
      return new MessagePage.Values(
          hide(values.body()),
          false,
          hide(values.correlationId()),
          properties,
          hide(values.lastError()),
          hide(values.jmsType()));
    }

    private static MessagePage.Failure hidden(MessagePage.Failure one) {
      return new MessagePage.Failure(
          one.attempt(), one.at(), one.queue(), one.host(), hide(one.error()));
    }
  }

  record Found(List<Message> messages, boolean complete) implements OperationResponseBody {

    static Found of(Matches matches, boolean showValues) {
      return new Found(
          matches.messages().stream().map(entry -> Message.of(entry, showValues)).toList(),
          matches.complete());
    }
  }

  record Backlogs(List<Tenants.Backlog> tenants, int count) implements OperationResponseBody {

    static Backlogs of(Tenants all, boolean showValues) {
      return new Backlogs(
          showValues ? all.tenants() : all.tenants().stream().map(Backlogs::hidden).toList(),
          all.count());
    }

    private static Tenants.Backlog hidden(Tenants.Backlog one) {
      return new Tenants.Backlog(
          hide(one.tenant()), one.pending(), one.inFlight(), one.oldestPendingSeconds());
    }
  }

  record Errors(List<ErrorGroup> errors) implements OperationResponseBody {

    static Errors of(List<ErrorGroup> groups, boolean showValues) {
      if (showValues) {
        return new Errors(groups);
      }
      Map<String, Long> byReason = new LinkedHashMap<>();
      groups.forEach(group -> byReason.merge(group.reason(), group.count(), Long::sum));
      return new Errors(
          byReason.entrySet().stream()
              .map(reason -> new ErrorGroup(reason.getKey(), HIDDEN, reason.getValue()))
              .toList());
    }
  }

  /** What the dashboard polls, and what this caller may do with it. */
  record DashboardState(
      @JsonUnwrapped Overview overview,
      @JsonUnwrapped Diagnosis diagnosis,
      List<String> actions,
      boolean showValues,
      Instant now)
      implements OperationResponseBody {}

  /** How many messages an action touched or, in a dry run, would touch. */
  @JsonInclude(Include.NON_NULL)
  record Outcome(
      String queue, String action, long count, @Nullable Boolean dryRun, @Nullable String upTo)
      implements OperationResponseBody {

    static Outcome of(String queue, QueuesEndpointProperties.Action action, long count) {
      return new Outcome(queue, Words.of(action), count, null, null);
    }
  }

  /** The code tells a store that is down from a proxy's answer for an application that is. */
  @JsonInclude(Include.NON_NULL)
  record Failure(String error, @Nullable String code) implements OperationResponseBody {}
}
