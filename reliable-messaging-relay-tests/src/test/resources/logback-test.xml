<configuration>
  <include resource="org/springframework/boot/logging/logback/defaults.xml"/>
  <include resource="org/springframework/boot/logging/logback/console-appender.xml"/>
  <logger name="io.reliablemessaging" level="INFO"/>
  <!-- These warn of each connection that a killed broker refuses. -->
  <logger name="org.apache.kafka" level="ERROR"/>
  <logger name="org.apache.activemq" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="CONSOLE"/>
  </root>
</configuration>
