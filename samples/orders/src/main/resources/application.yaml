server:
  address: 127.0.0.1
spring:
  application:
    name: orders
  datasource:
    url: jdbc:postgresql://127.0.0.1:5432/orders
    username: orders
    password: orders
  jpa:
    open-in-view: false
  mvc:
    problemdetails:
      enabled: true
  sql:
    init:
      mode: always
orders:
  remind-after: 3d
rm:
  queues:
    orders:
      concurrency: 4
      require-exactly-once: true
  schedules:
    unpaid-orders:
      queue: reports
      cron: "0 0 3 * * *"
      zone: Europe/Oslo
management:
  endpoints:
    web:
      exposure:
        include: health, queues
