services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: orders
      POSTGRES_PASSWORD: orders
    ports: ["127.0.0.1:5432:5432"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=orders"]
      interval: 1s
      retries: 60

  first: &instance
    image: eclipse-temurin:17-jre
    volumes: ["./target/orders.jar:/orders.jar:ro"]
    command:
      - java
      - -jar
      - /orders.jar
      - --server.address=0.0.0.0
      - --spring.datasource.url=jdbc:postgresql://postgres/orders
    depends_on:
      postgres:
        condition: service_healthy
    ports: ["127.0.0.1:8081:8080"]

  second:
    <<: *instance
    ports: ["127.0.0.1:8082:8080"]
