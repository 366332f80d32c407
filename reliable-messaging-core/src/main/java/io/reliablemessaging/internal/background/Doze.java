package io.reliablemessaging.internal.background;

import java.util.ArrayList;
import java.util.List;

/**
 * Whether a shard has nothing to do. Its repeated duties then wait here, and cost nothing. A node
 * without shards never dozes, and is never lean. Thread-safe.
 */
public final class Doze {

  private volatile boolean dozing;
  private volatile boolean stirred;
  private volatile boolean lean;

  // Guarded by this.
  private final List<Runnable> parked = new ArrayList<>();
  private long round;

  public boolean isDozing() {
    return dozing;
  }

  /** Whether the shard has so little work that one connection does it. */
  public boolean isLean() {
    return lean;
  }

  public void setLean(boolean lean) {
    this.lean = lean;
  }

  /** Says that there is work. This is cheap enough for every send. */
  public void stir() {
    if (!stirred) {
      stirred = true;
    }
    if (dozing) {
      dozing = false;
      runOnce();
    }
  }

  /** Whether there was work since the last call. */
  public boolean takeStirred() {
    boolean was = stirred;
    stirred = false;
    return was;
  }

  /** Has no effect if there was work since the last {@link #takeStirred}. */
  public void begin() {
    dozing = true;
    if (stirred) {
      stir();
    }
  }

  /** Lets every duty run once more. */
  public void runOnce() {
    List<Runnable> due;
    synchronized (this) {
      round++;
      due = List.copyOf(parked);
      parked.clear();
    }
    due.forEach(Runnable::run);
  }

  /** One duty's way in. */
  final class Gate {

    private long lastRound = -1;

    /** A run that has failed does not count as the duty's run of this round. */
    void reopen() {
      synchronized (Doze.this) {
        lastRound = -1;
      }
    }

    /** If the duty may not run now, {@code resume}, which must not block, runs when it may. */
    boolean pass(Runnable resume) {
      synchronized (Doze.this) {
        if (dozing && lastRound == round) {
          parked.add(resume);
          return false;
        }
        lastRound = round;
        return true;
      }
    }
  }
}
