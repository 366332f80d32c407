package io.reliablemessaging.internal.store;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.internal.policy.Words;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Why a store, which may well answer, cannot keep or deliver messages. Each makes a node unhealthy.
 */
public enum Fault {
  STORE_DAMAGED,
  DISK_FULL,
  STORE_UNWRITABLE,
  CLAIMS_FAILING;

  public Diagnosis.Problem problem(@Nullable String queue, String description) {
    return new Diagnosis.Problem(Words.of(this), queue, description);
  }

  public static boolean isFault(Diagnosis.Problem problem) {
    return Arrays.stream(values()).map(Words::of).anyMatch(problem.type()::equals);
  }
}
