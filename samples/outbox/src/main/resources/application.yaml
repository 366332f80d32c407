spring:
  application.name: outbox
  kafka.consumer.auto-offset-reset: earliest
rm:
  queues:
    order-events:
      kind: relay
      target: { type: kafka, destination: orders }
logging.level.org.apache.kafka: error
