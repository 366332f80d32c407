package io.reliablemessaging.system;

/**
 * One line of the ledger.
 *
 * @param id a message, the first message of a batch, or the number of a fault
 * @param detail the size of a batch or the number of a listener's attempt, unless the kind says
 *     otherwise
 */
record Event(Kind kind, int node, Lane lane, long id, long detail) {

  enum Kind {
    /** A batch is about to be sent by itself. */
    SENDING,
    /** A batch is about to be sent in a database transaction that also writes a row for it. */
    SENDING_JOINED,
    /** A batch is about to be sent and rolled back, with its transaction or to a savepoint. */
    SENDING_DOOMED,
    CONFIRMED,
    /** The batch {@code detail} is about to cancel or replace the message. */
    REMOVING,
    /** That batch's cancel counted the message, or the message was not yet due by then. */
    WAS_WAITING,
    NOT_COUNTED,
    /** The schedule is stored, and owes each tick from {@code id} on. */
    SCHEDULED,
    DELIVERED,
    /** As {@link #DELIVERED}, with {@code JMSRedelivered} set. */
    REDELIVERED,
    /** {@code detail} is the {@code JMS_RM_Parts} of a delivered message. */
    PARTS,
    FAILED_PARTS,
    /** The listener waits inside its transaction, for its node to be frozen. */
    HOLDING,
    /** The listener is about to return normally. */
    FINISHED,
    DEAD_LETTER,
    WORKING,
    STOPPED_SENDING,
    QUEUES_EMPTY,
    KILL,
    FREEZE,
    THAW,
    CUT,
    STOP_DATABASE
  }

  static Event of(Kind kind, int node) {
    return new Event(kind, node, null, 0, 0);
  }

  static Event parse(String line) {
    String[] fields = line.strip().split(" ");
    return new Event(
        Kind.valueOf(fields[0]),
        Integer.parseInt(fields[1]),
        fields[2].equals("-") ? null : Lane.valueOf(fields[2]),
        Long.parseLong(fields[3]),
        Long.parseLong(fields[4]));
  }

  boolean isDelivery() {
    return kind == Kind.DELIVERED || kind == Kind.REDELIVERED;
  }

  Key key() {
    return new Key(lane, id);
  }

  @Override
  public String toString() {
    return kind + " " + node + " " + (lane == null ? "-" : lane) + " " + id + " " + detail;
  }

  /** A message on a queue. */
  record Key(Lane lane, long id) {

    /** Whether its listener has it dead-lettered on purpose. */
    boolean isRejected() {
      return lane == Lane.PART && id % 7 == 0;
    }

    @Override
    public String toString() {
      return lane + " " + id;
    }
  }
}
