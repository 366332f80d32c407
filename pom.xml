<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.springframework.boot</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>4.2.0</version>
    <relativePath/>
  </parent>

  <groupId>io.reliablemessaging</groupId>
  <artifactId>reliable-messaging-parent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <name>Reliable Messaging</name>
  <description>A Jakarta Messaging provider whose queues live in the application's own database</description>

  <modules>
    <module>reliable-messaging-test-support</module>
    <module>reliable-messaging-core</module>
    <module>reliable-messaging-spring-boot-autoconfigure</module>
    <module>reliable-messaging-spring-boot-starter</module>
  </modules>

  <properties>
    <java.version>17</java.version>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.reliablemessaging</groupId>
        <artifactId>reliable-messaging-test-support</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.reliablemessaging</groupId>
        <artifactId>reliable-messaging-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.reliablemessaging</groupId>
        <artifactId>reliable-messaging-spring-boot-autoconfigure</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.reliablemessaging</groupId>
        <artifactId>reliable-messaging-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>
</project>
