spring:
  application.name: quickstart
  mvc.problemdetails.enabled: true
server:
  address: 127.0.0.1
management:
  endpoints.web.exposure.include: health, queues
rm:
  # Says that a local file will do, even in a container that has no volume.
  store.type: embedded
  queues:
    greetings:
      concurrency: 2
