spring:
  application.name: quickstart
  mvc.problemdetails.enabled: true
server:
  address: 127.0.0.1
management:
  endpoints.web.exposure.include: health, queues
rm:
  queues:
    greetings:
      concurrency: 2
