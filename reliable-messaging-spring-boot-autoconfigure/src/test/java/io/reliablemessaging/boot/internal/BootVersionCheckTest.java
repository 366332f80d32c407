package io.reliablemessaging.boot.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;

class BootVersionCheckTest {

  @Test
  void everyApplicationIsCheckedAndBoot3IsRefused() {
    assertThat(new SpringApplication().getInitializers())
        .hasAtLeastOneElementOfType(BootVersionCheck.class);
    assertThatThrownBy(() -> BootVersionCheck.check("3.5.7"))
        .hasMessageContaining("requires Spring Boot 4")
        .hasMessageContaining("3.5.7");
    BootVersionCheck.check("4.0.0");
    BootVersionCheck.check("10.1.0");
  }
}
