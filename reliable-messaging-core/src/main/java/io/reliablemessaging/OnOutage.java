package io.reliablemessaging;

/** What a queue does when a run of different messages all fail. */
public enum OnOutage {
  /** Each message uses up its attempts. */
  FAIL,
  /**
   * It stops handing out, and probes with one message at a time until one succeeds.
   *
   * <ul>
   *   <li>An outage begins when five messages that have used no attempt fail with no success
   *       between. Within a minute of the last outage it takes a run eight times as long.
   *   <li>Probes take the oldest and the newest message by turns, so a heap of bad messages is not
   *       mistaken for an outage for long.
   *   <li>While nothing has succeeded since a message first failed, its last attempt is repeated up
   *       to three times. A second failing message then begins an outage, and a queue's only
   *       message dies as usual. Successes within a minute of an outage, followed by a minute with
   *       none, prove no message bad.
   *   <li>{@code DeadLetterException}, and failures that use no attempt, count for nothing.
   *   <li>A serial queue tries only one message, and so refuses this. Give it a long {@code
   *       retry.give-up-after}.
   * </ul>
   */
  WAIT
}
