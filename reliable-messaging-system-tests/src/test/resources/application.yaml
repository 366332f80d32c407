spring:
  main:
    banner-mode: off
  datasource:
    hikari:
      connection-timeout: 2000
      validation-timeout: 1000
      minimum-idle: 0
      maximum-pool-size: 12
logging:
  exception-conversion-word: "%ex{4}"
rm:
  store:
    lease: 2s
  defaults:
    concurrency: 2
    retry: { delay: 20ms, max-delay: 500ms }
    deduplication-window: 1h
  queues:
    serial:
      retrieval: serial
    grouped:
      concurrency: 4
    batched:
      batch-size: 50
      # Leaves the rows for the run to look at.
      retention: 1h
    tenants:
      concurrency: 4
      per-tenant.max-in-flight: 2
    follow-up:
      deletion: immediate
