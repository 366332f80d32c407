package io.reliablemessaging;

/** What a queue does when a run of different messages all fail. */
public enum OnOutage {
  /** Each message uses up its attempts. */
  FAIL,
  /** It stops handing out, and probes with one message at a time until one succeeds. */
  WAIT
}
