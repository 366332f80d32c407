package io.reliablemessaging;

import org.jspecify.annotations.Nullable;

/** A schedule that the application declares. It ends when the application starts without it. */
public final class ScheduleSettings {

  private @Nullable String queue;
  private @Nullable String cron;
  private String zone = "UTC";
  private String body = "";
  private MissedTicks missed = MissedTicks.ONE;

  public @Nullable String getQueue() {
    return queue;
  }

  public void setQueue(@Nullable String queue) {
    this.queue = queue;
  }

  public @Nullable String getCron() {
    return cron;
  }

  public void setCron(@Nullable String cron) {
    this.cron = cron;
  }

  public String getZone() {
    return zone;
  }

  public void setZone(String zone) {
    this.zone = zone;
  }

  public String getBody() {
    return body;
  }

  public void setBody(String body) {
    this.body = body;
  }

  public MissedTicks getMissed() {
    return missed;
  }

  public void setMissed(MissedTicks missed) {
    this.missed = missed;
  }
}
