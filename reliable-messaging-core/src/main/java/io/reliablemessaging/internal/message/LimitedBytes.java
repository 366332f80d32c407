package io.reliablemessaging.internal.message;

import java.io.ByteArrayOutputStream;

/** Collects a message's body, and only counts it once it is over the message's limit. */
final class LimitedBytes extends ByteArrayOutputStream {

  private final RmMessage message;
  private long written;

  LimitedBytes(RmMessage message) {
    this.message = message;
  }

  @Override
  public void write(int value) {
    if (fits(1)) {
      super.write(value);
    }
  }

  @Override
  public void write(byte[] bytes, int offset, int length) {
    if (fits(length)) {
      super.write(bytes, offset, length);
    }
  }

  private boolean fits(int length) {
    written += length;
    if (written <= message.sizeLimit()) {
      return true;
    }
    reset();
    message.dropBody(written);
    return false;
  }
}
