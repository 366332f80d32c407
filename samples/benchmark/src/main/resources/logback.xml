<configuration>
  <!-- Standard output carries the figures. -->
  <appender name="errors" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss} %level %logger{30}: %message%n%exception{8}</pattern>
    </encoder>
  </appender>
  <!-- Artemis would pay for a warning about each duplicate that it drops. -->
  <logger name="org.apache.activemq" level="ERROR"/>
  <logger name="org.apache.activemq.audit" level="OFF"/>
  <root level="WARN">
    <appender-ref ref="errors"/>
  </root>
</configuration>
