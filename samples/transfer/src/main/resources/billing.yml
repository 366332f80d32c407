spring.application.name: billing
server:
  address: 127.0.0.1
  port: 8081
management.endpoints.web.exposure.include: health, queues
rm:
  store.directory: rm-data/billing
  transfer.tokens: ${TRANSFER_TOKEN:sample-token}
  queues:
    orders:
      accept-transfers: true
