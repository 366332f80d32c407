package io.reliablemessaging.internal.transfer;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.TransferStore;
import io.reliablemessaging.internal.store.TransferStore.Superseded;
import jakarta.jms.InvalidDestinationException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * {@code POST /rm/transfer}, whatever the web server. Call {@link #screen} before reading the body,
 * read no more than one byte past {@link #maxRequestBytes()}, and pass that to {@link #receive}.
 *
 * <p>A {@link Request} comes with {@code Authorization: Bearer <token>} and the content type
 * {@value #MEDIA_TYPE}. The answer is a {@link Reply}, or one of these statuses:
 *
 * <pre>
 * 400  The body is malformed, or of another version.
 * 401  The token is missing or unknown. The body is not read.
 * 403  The queue does not exist, or does not accept transfers.
 * 405  The method is not POST.
 * 409  Another request moved the stream at the same moment.
 * 413  The body is more than 64 KB over the larger of
 *      rm.producer.max-message-size and 4 MB.
 * 503  The receiver's store failed. The request may have been stored.
 * </pre>
 */
public final class TransferEndpoint {

  public static final String PATH = "/rm/transfer";
  static final String MEDIA_TYPE = "application/vnd.reliable-messaging.transfer";

  private static final String BEARER = "Bearer ";
  private static final Log log = LogFactory.getLog(TransferEndpoint.class);

  /** What to send back. */
  @SuppressWarnings("ArrayRecordComponent")
  public record Answer(int status, Map<String, String> headers, byte[] body) {

    static Answer error(int status, String text) {
      Map<String, String> headers = new HashMap<>();
      headers.put("Content-Type", "text/plain;charset=UTF-8");
      if (status == 401) {
        headers.put("WWW-Authenticate", "Bearer");
      } else if (status == 405) {
        headers.put("Allow", "POST");
      }
      return new Answer(status, headers, (text + "\n").getBytes(StandardCharsets.UTF_8));
    }
  }

  private final List<String> tokens;
  private final int maxRequestBytes;
  private final boolean sharded;

  /** By shard, or by null without shards. It gives null for a shard that is not open. */
  private final Function<@Nullable String, @Nullable Intake> intakes;

  private final Alarm alarm = new Alarm(log, "Storing transferred messages");

  public TransferEndpoint(
      Catalog catalog,
      TransferStore store,
      Sender.Route route,
      ReliableMessagingSettings settings) {
    this(
        settings,
        false,
        shard ->
            new Intake(
                catalog, store, route, settings.getProducer().getMaxMessageSize().toBytes()));
  }

  /** Serves {@code /rm/transfer/<shard>}, through the endpoint of that shard if it is open. */
  public static TransferEndpoint ofShards(
      ReliableMessagingSettings settings, Function<String, @Nullable TransferEndpoint> shards) {
    return new TransferEndpoint(
        settings,
        true,
        shard ->
            Optional.ofNullable(shard)
                .map(shards)
                .map(own -> own.intakes.apply(null))
                .orElse(null));
  }

  private TransferEndpoint(
      ReliableMessagingSettings settings,
      boolean sharded,
      Function<@Nullable String, @Nullable Intake> intakes) {
    long maxMessageBytes = settings.getProducer().getMaxMessageSize().toBytes();
    this.tokens = List.copyOf(settings.getTransfer().getTokens());
    this.maxRequestBytes =
        Math.toIntExact(
            Math.max(maxMessageBytes, Request.MAX_DATA_BYTES) + Request.MAX_FRAMING_BYTES);
    this.sharded = sharded;
    this.intakes = intakes;
  }

  /** Without tokens there must be no such route. */
  public boolean isEnabled() {
    return !tokens.isEmpty();
  }

  /** Whether a request for this path, within the application, is a transfer. */
  public boolean serves(String path) {
    return isEnabled() && (path.equals(PATH) || (sharded && path.startsWith(PATH + "/")));
  }

  public int maxRequestBytes() {
    return maxRequestBytes;
  }

  /** Checks a request's headers, and returns its refusal or null. An unknown length is negative. */
  public @Nullable Answer screen(String method, @Nullable String authorization, long length) {
    if (!isAuthorized(authorization)) {
      return Answer.error(401, "Present one of rm.transfer.tokens as a bearer token.");
    }
    if (!method.equals("POST")) {
      return Answer.error(405, "Transfers are posted.");
    }
    return length > maxRequestBytes ? tooLarge() : null;
  }

  private boolean isAuthorized(@Nullable String authorization) {
    if (authorization == null
        || !authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
      return false;
    }
    byte[] presented = authorization.substring(BEARER.length()).getBytes(StandardCharsets.UTF_8);
    boolean known = false;
    for (String token : tokens) {
      // The time this takes depends on the length of its first argument alone.
      known |= MessageDigest.isEqual(presented, token.getBytes(StandardCharsets.UTF_8));
    }
    return known;
  }

  public Answer tooLarge() {
    return Answer.error(
        413,
        "A request may have %d bytes. Send less, or raise rm.producer.max-message-size."
            .formatted(maxRequestBytes));
  }

  /**
   * Stores a request that passed {@link #serves} and {@link #screen}. Blocks until it is durable.
   */
  public Answer receive(String path, byte[] body) {
    String shard = path.equals(PATH) ? null : path.substring(PATH.length() + 1);
    Intake intake = intakes.apply(shard);
    if (intake == null) {
      return shard == null
          ? Answer.error(404, "This system has shards. Post to " + PATH + "/<shard>.")
          : Answer.error(503, "The shard is unknown, or is not available.");
    }
    if (body.length > maxRequestBytes) {
      return tooLarge();
    }
    Request request;
    try {
      request = Request.decode(body);
    } catch (IllegalArgumentException e) {
      return Answer.error(400, "The request cannot be read: " + e.getMessage() + ".");
    }
    try {
      Reply reply = intake.take(request);
      alarm.clear();
      return new Answer(200, Map.of("Content-Type", MEDIA_TYPE), reply.encode());
    } catch (InvalidDestinationException e) {
      return Answer.error(403, "The queue does not accept transfers. Set its accept-transfers.");
    } catch (Superseded e) {
      return Answer.error(409, "Another request has just moved this stream on. Ask again.");
    } catch (StoreException e) {
      alarm.raise(e);
      return Answer.error(503, "The store is not available. Try again.");
    }
  }
}
