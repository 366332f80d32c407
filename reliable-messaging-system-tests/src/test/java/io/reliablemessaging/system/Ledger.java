package io.reliablemessaging.system;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * One file to which every process appends. It is outside the store, survives {@code kill -9}, and
 * puts the events of all processes in one order.
 */
final class Ledger implements AutoCloseable {

  /** Divides the page size: a kill can cut a write short only between two pages. */
  private static final int LINE = 64;

  private final FileOutputStream out;
  private final FileInputStream in;

  Ledger(Path file) throws IOException {
    out = new FileOutputStream(file.toFile(), true);
    in = new FileInputStream(file.toFile());
  }

  void append(Event event) {
    String text = event.toString();
    try {
      out.write((text + " ".repeat(LINE - 1 - text.length()) + "\n").getBytes(US_ASCII));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the events that were appended since the last call. */
  List<Event> readNew() throws IOException {
    byte[] bytes = in.readNBytes(in.available() / LINE * LINE);
    List<Event> events = new ArrayList<>();
    for (int offset = 0; offset < bytes.length; offset += LINE) {
      events.add(Event.parse(new String(bytes, offset, LINE, US_ASCII)));
    }
    return events;
  }

  @Override
  public void close() throws IOException {
    out.close();
    in.close();
  }
}
