package io.reliablemessaging.internal.transfer;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;

/** Posts requests to one target. Its errors never hold the token or the body of an answer. */
final class TargetClient {

  private static final long TIMEOUT_MILLIS = 30_000;

  /** A large request gets more time, enough for a link of 50 KB a second. */
  private static final long BYTES_PER_MILLI = 50;

  /** The target, or a proxy before it, answered with a status other than 200. */
  static final class Rejected extends IOException {

    private static final long serialVersionUID = 1L;

    final int status;

    Rejected(URI uri, int status) {
      super("%s answers with status %d. %s".formatted(uri, status, cure(status)).strip());
      this.status = status;
    }

    private static String cure(int status) {
      return switch (status) {
        case 400 -> "It may be a release that does not know this version of the transfer format.";
        case 401 -> "Set target.token to one of its rm.transfer.tokens.";
        case 403 -> "Check target.queue, and set accept-transfers on that queue.";
        case 404, 405 ->
            "Check target.url, and set rm.transfer.tokens there. For a shard, end the URL with /rm/transfer/<shard>.";
        case 301, 302, 303, 307, 308 -> "Redirects are not followed: correct target.url.";
        default -> "";
      };
    }
  }

  private final HttpClient client;
  private final URI uri;
  private final String token;

  TargetClient(HttpClient client, URI url, String token) {
    String base = url.toString().replaceFirst("/+$", "");
    this.client = client;
    this.uri =
        URI.create(
            (base + "/").contains(TransferEndpoint.PATH + "/")
                ? base
                : base + TransferEndpoint.PATH);
    this.token = token;
  }

  static HttpClient newClient() {
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .followRedirects(HttpClient.Redirect.NEVER)
        .connectTimeout(Duration.ofSeconds(10))
        .build();
  }

  /** After an IOException the request may have been stored, or may yet be. */
  Reply exchange(Request request) throws IOException, InterruptedException {
    byte[] body = request.encode();
    HttpRequest post =
        HttpRequest.newBuilder(uri)
            .header("Authorization", "Bearer " + token)
            .header("Content-Type", TransferEndpoint.MEDIA_TYPE)
            .POST(BodyPublishers.ofByteArray(body))
            .build();
    var answer = new ByteArrayOutputStream();
    var response =
        client.sendAsync(
            post,
            BodyHandlers.ofByteArrayConsumer(
                part ->
                    part.filter(bytes -> answer.size() < Reply.MAX_BYTES)
                        .ifPresent(answer::writeBytes)));
    try {
      // The client's own time-out ends with the headers, and a body can stall too.
      int status =
          response
              .get(TIMEOUT_MILLIS + body.length / BYTES_PER_MILLI, TimeUnit.MILLISECONDS)
              .statusCode();
      if (status != 200) {
        throw new Rejected(uri, status);
      }
      return Reply.decode(answer.toByteArray());
    } catch (ExecutionException e) {
      // The client quotes a malformed response, which may echo the request.
      String cause = String.valueOf(e.getCause()).replace(token, "***");
      String cure =
          e.getCause() instanceof SSLException
              ? ". Check that it serves HTTPS, with a certificate for this host name that this JVM's trust store accepts."
              : "";
      throw new IOException(
          uri + " cannot be reached: " + cause.replaceAll("\\p{Cntrl}", " ") + cure);
    } catch (TimeoutException e) {
      throw new IOException(uri + " does not answer in time", e);
    } catch (IllegalArgumentException e) {
      throw new IOException(
          "The reply of %s cannot be read: %s. Check target.url.".formatted(uri, e.getMessage()),
          e);
    } finally {
      response.cancel(true);
    }
  }
}
