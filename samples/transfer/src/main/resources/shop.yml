spring.application.name: shop
server:
  address: 127.0.0.1
  port: 8080
management.endpoints.web.exposure.include: health, queues
rm:
  store.directory: rm-data/shop
  queues:
    to-billing:
      kind: transfer
      target:
        url: ${BILLING_URL:http://127.0.0.1:8081}
        token: ${TRANSFER_TOKEN:sample-token}
        queue: orders
