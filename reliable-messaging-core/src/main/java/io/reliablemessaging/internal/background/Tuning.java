package io.reliablemessaging.internal.background;

import java.time.Duration;

/** The numbers that trade speed, memory and load against each other, each with its reason. */
public final class Tuning {

  private static final long MILLI = 1_000_000;
  private static final long SECOND = 1000 * MILLI;

  // Sending

  /** Concurrent writes share a commit up to this size, so that no sender waits long for others. */
  public static final long GROUP_MAX_BYTES = 4L << 20;

  /** This much work is worth a commit of its own beside a running one. */
  public static final long GROUP_LARGE_BYTES = 64L << 10;

  /** The longest that a commit waits for senders who are likely to come straight back. */
  public static final long GROUP_GATHER_NANOS = MILLI;

  /** Two small commits cost more than one, so a second writer only passes one that is this late. */
  public static final long GROUP_STUCK_NANOS = 2 * MILLI;

  /** What a commit is taken to cost until some have been timed: a fast disk's. */
  public static final long GROUP_FIRST_COMMIT_NANOS = MILLI / 5;

  /** This long after the last send, background acknowledgements wait for none to share a commit. */
  public static final long GROUP_SENDERS_GONE_NANOS = 100 * MILLI;

  /** A write waits the statement time-out and this for a writer, whose own error says more. */
  public static final Duration GROUP_GRACE = Duration.ofSeconds(5);

  /** The same for a wait on asynchronous sends, which must outlast the wait of their write. */
  public static final Duration ASYNC_GRACE = GROUP_GRACE.multipliedBy(2);

  /** What a pending send costs in memory beside its data, so that tiny ones are bounded too. */
  public static final int SEND_OVERHEAD_BYTES = 200;

  /** Sends in the application's transaction wait for its commit until they take this much. */
  public static final long JOINED_MAX_BYTES = 1L << 20;

  /** A write this large may run out of memory, and only a transaction tells what became of it. */
  public static final long LARGE_WRITE_BYTES = 8L << 20;

  /** A blocked producer looks for room at least this often. */
  public static final long FULL_MAX_PAUSE_NANOS = 50 * MILLI;

  /** A queue whose senders outrun its consumers fills many times a second, and is logged once. */
  public static final long FULL_CALM_NANOS = 10 * SECOND;

  /** A queue of up to this many messages is counted for every refusal, so none is out of date. */
  public static final long FULL_FEW_MESSAGES = 5000;

  /** A count is good for this fraction of a limit, which bounds what other nodes add unnoticed. */
  public static final int COUNTS_PER_LIMIT = 10;

  /** A longer queue that is full is counted again after this many times the count's cost. */
  public static final int FULL_RECOUNT_REST = 10;

  /** But it is counted at least this often, so that producers see room soon. */
  public static final long FULL_RECOUNT_NANOS = SECOND;

  /** Below this, a store's size on disk is too rough a guide to what it holds. */
  public static final long LARGE_STORE_BYTES = 1L << 30;

  /** Data above this size is worth a row of its own, which no change of state copies. */
  public static final int INLINE_MAX_BYTES = 256;

  // Claiming

  /**
   * Feeds share these threads, so one slow claim holds up no other and few connections are used.
   */
  public static final int CLAIM_THREADS = 3;

  /** The most messages that one claim takes, or makes ready. */
  public static final int CLAIM_MAX = 2000;

  /** The wait of a claim that found another node in its way, which is seldom for long. */
  public static final long CLAIM_RETRY_NANOS = 2 * MILLI;

  /** The first of a series of doubling waits. Most obstacles are gone by then. */
  public static final long FIRST_PAUSE_NANOS = MILLI / 2;

  /** Whoever keeps a ready message locked for this long is taken for a frozen node, and passed. */
  public static final long FROZEN_HOLDER_NANOS = SECOND;

  /** Under steady traffic, claims that find little are spaced out so that each finds more. */
  public static final long CLAIM_SPACING_NANOS = 4 * MILLI;

  /** Traffic is steady from this many takes in a {@link #PACE_WINDOW_NANOS window} or two. */
  public static final int STEADY_TAKES = 60;

  /** For so many message groups a claimer remembers where their finished messages end. */
  public static final int GROUPS_REMEMBERED = 20_000;

  /** While consumers have other work, a finished group waits this long for a claim to ride on. */
  public static final long GROUP_RIDE_NANOS = 50 * MILLI;

  /** An operator's action keeps the groups that it frees waiting until it ends, or has so many. */
  public static final int GROUPS_KEPT_WAITING = 100_000;

  /** A dead letter or a finished fan-out waits this long for its turn, and holds a connection. */
  public static final long TURN_WAIT_NANOS = 200 * MILLI;

  /** A node that stops tries this many claims to let the groups go that it has finished. */
  public static final int LAST_CLAIMS = 20;

  /** A rate limit lets this much of its allowance build up, so that claims can be batched. */
  public static final long RATE_BURST_MICROS = 100_000;

  /**
   * One claim reads this many pages of tenants at most, and so gives a busy one this part of
   * itself.
   */
  public static final int ROTATION_STEPS = 16;

  /** A claim with room for this many bundles gives each tenant a whole one, since splits cost. */
  public static final int ROTATION_WHOLE_BUNDLES = 4;

  /** Claims count the rows of this many tenants, to find the busy ones. */
  public static final int TENANTS_REMEMBERED = 1000;

  /** A tenant is busy after this many rows, and claims then pass its finished messages. */
  public static final int BUSY_TENANT_ROWS = 1000;

  /** They do so for this many tenants, since each costs a statement now and then. */
  public static final int BUSY_TENANTS = 16;

  /** The rate limits of this many tenants are read at once. */
  public static final int PACES_PAGE = 100;

  /** A cancel in a commit of its own tries this long for locked rows, and then rests for longer. */
  public static final long KEY_TRY_NANOS = 20 * MILLI;

  public static final long KEY_REST_NANOS = 100 * MILLI;

  /** The most replaced messages of one key that a commit removes. */
  public static final int REPLACED_MAX = 10_000;

  /** A message that two dead nodes held may be what killed them. */
  public static final int SUSPECT_RECOVERIES = 2;

  /** Such a suspect becomes a dead letter once this many more nodes died holding no other. */
  public static final int SUSPECT_CRASHES = 3;

  /** How often claims move the point from which they read. Each move costs three statements. */
  public static final long CURSOR_NANOS = 100 * MILLI;

  /** After so many claims they also pass what other nodes took, for about the cost of one claim. */
  public static final int CATCH_UP_CLAIMS = 100;

  /** Claims look for missed messages before that point after so many polls, or a minute at most. */
  public static final int SAFETY_NET_POLLS = 600;

  public static final long SAFETY_NET_MAX_NANOS = 60 * SECOND;

  /** Such a look rests this many times as long as it took. */
  public static final int SAFETY_NET_REST = 100;

  /** A selector's rest after rereading one message: about a hundred times the cost. */
  public static final long REREAD_REST_PER_MESSAGE_NANOS = MILLI;

  /** An INSERT that drew a lower id than one seen this long ago has ended, or shows as slow. */
  public static final long HORIZON_LAG_NANOS = 2 * SECOND;

  /** The most messages, and bytes, that a selector reads at once. */
  public static final int SEARCH_PAGE = 1000;

  public static final int PAGE_BYTES = 8 << 20;

  /** A browser reads few messages at once, since it may be closed after the first. */
  public static final int BROWSE_PAGE = 100;

  /** Rereading this many messages is cheaper than moving a selector's bounds. */
  public static final int SEARCH_FEW = 16;

  /** After this long a selector's search lets other claims have its thread. */
  public static final long SEARCH_SLICE_NANOS = 50 * MILLI;

  /** The longest that a search rests, which bounds how late it finds a match. */
  public static final long SEARCH_MAX_PAUSE_NANOS = SECOND;

  // Handing out

  /** Automatic prefetch holds what consumers took in the last one to two of these. */
  public static final long PACE_WINDOW_NANOS = 50 * MILLI;

  /** The limits of one prefetch buffer. */
  public static final int PREFETCH_MAX = 10_000;

  public static final long PREFETCH_MAX_BYTES = 16L << 20;

  /** A fixed prefetch lapses when no consumer has come back for this long. */
  public static final long PREFETCH_IDLE_NANOS = SECOND;

  /** A prefetched message that waits longer than this may be of more use to another node. */
  public static final long PREFETCH_STALE_NANOS = 150 * MILLI;

  /** How often buffers notice what changes without an event, such as a pause or a time-out. */
  public static final Duration TICK = Duration.ofMillis(50);

  /** A feed outlives its last consumer by this, since a template makes one for each receive. */
  public static final long FEED_KEPT_NANOS = 60 * SECOND;

  /** A queue with more feeds than this has a selector for each request, and keeps none unused. */
  public static final int FEEDS_KEPT = 16;

  /** How much longer than asked a first receive waits for the store's answer. */
  public static final long FIRST_ANSWER_NANOS = 10 * SECOND;

  /** Nothing signals that a store has failed for too long, so a long receive looks this often. */
  public static final long RECEIVE_RECHECK_NANOS = SECOND;

  /** A receive from a non-persistent queue looks this often for messages in the durable store. */
  public static final long MEMORY_WAIT_MILLIS = 250;

  /** How long a batch that is not full waits for a claim of messages that are already there. */
  public static final long BATCH_CLAIM_NANOS = 500 * MILLI;

  /** How long other batches leave companions to the batch that has the first of them. */
  public static final long COMPANIONS_KEPT_NANOS = 5 * MILLI;

  /** Nothing signals that this time is up, so the other batches look this often. */
  public static final long COMPANIONS_RECHECK_NANOS = MILLI;

  /** How long a commit waits for a claim to end before it does without a hand-over. */
  public static final long HAND_OVER_WAIT_NANOS = 5 * MILLI;

  /** Wake-ups to other nodes go at most this often, each for all queues that have news. */
  public static final long WAKE_UP_SPACING_NANOS = 4 * MILLI;

  // Settling

  /** An outage begins when this many messages lose their first attempt with no success between. */
  public static final int OUTAGE_RUN = 5;

  /** One that ends soon may have been a heap of bad messages, so the next takes a longer run. */
  public static final int OUTAGE_RUN_GROWTH = 8;

  /** The run is short again after this long with no outage. */
  public static final long OUTAGE_CALM_MILLIS = 60_000;

  /** With no success to compare with, a message's last attempt is repeated this often. */
  public static final int SPARED_ATTEMPTS = 3;

  /** Background acknowledgements share a commit if they come within this time. */
  public static final long ACKNOWLEDGE_GATHER_NANOS = 10 * MILLI;

  /** They wait this long for their companions (see Claim), which are cheapest to settle at once. */
  public static final long COMPANIONS_WAIT_NANOS = 50 * MILLI;

  /** Beyond this many unwritten ones a node stops claiming. */
  public static final int ACKNOWLEDGE_MAX_BACKLOG = 20_000;

  /** The sweeper removes one message in this time, or these bytes, and hardly delays a send. */
  public static final long LOAD_MESSAGE_NANOS = MILLI;

  public static final long LOAD_MESSAGE_BYTES = 8 << 10;

  /** Traffic is heavy once it is this far ahead of that pace, which a small burst never is. */
  public static final long LOAD_HEAVY_NANOS = 10 * SECOND;

  /** After this many lone acknowledgements in a row, a queue's messages are stored singly. */
  public static final int LONE_RUN = 32;

  /** The wait of background work that found the store failing. */
  public static final long STORE_RETRY_NANOS = 200 * MILLI;

  // Upkeep

  /** The most messages, and bytes, that one commit of upkeep or of an operator changes. */
  public static final int CHUNK = 1000;

  public static final long COMMIT_MAX_BYTES = 32L << 20;

  /** Recovery may have to copy what it returns, and that must fit in the log on a full disk. */
  public static final long RECOVERY_BYTES = 1L << 20;

  /** Replaced messages and ended parts are followed up in batches, at most this often. */
  public static final long FOLLOW_UP_SPACING_NANOS = 20 * MILLI;

  /** How late a tick may be for want of a look. The look costs no statement. */
  public static final Duration SCHEDULE_INTERVAL = Duration.ofMillis(100);

  /** One schedule catches up on this many ticks in a commit. */
  public static final int TICKS_AT_ONCE = 100;

  /** Covers the difference between two nodes' readings of the store's clock. */
  public static final long CLOCK_MARGIN_MILLIS = 100;

  /** Repeated work rests this many times as long as it took. */
  public static final int DUTY_REST = 20;

  /** The longest rest of a scan that an old snapshot has made costly. */
  public static final Duration LONGEST_REST = Duration.ofMinutes(5);

  /** A node can lose four heartbeats and keep its lease. */
  public static final int BEATS_PER_LEASE = 5;

  /** How soon a node learns of another's pause or change of settings. */
  public static final Duration CATALOG_INTERVAL = Duration.ofMillis(250);

  /** Claims skip expired messages, so this only bounds how late they are dead-lettered. */
  public static final Duration EXPIRY_INTERVAL = Duration.ofSeconds(1);

  /** Recovery and tidying run this often, or with every heartbeat if that is more often. */
  public static final Duration TIDY_INTERVAL = Duration.ofSeconds(2);

  /** Old deduplication ids only take space, so there is no hurry. */
  public static final Duration DEDUPLICATION_INTERVAL = Duration.ofSeconds(10);

  /** Nor with confirmed transfer streams and the counts of failed parts, which are far fewer. */
  public static final Duration LEFTOVERS_INTERVAL = Duration.ofHours(1);

  /** How soon the embedded store notices trouble with its files. */
  public static final Duration FILE_CHECK_INTERVAL = Duration.ofSeconds(1);

  /** A node notes a claim just after its commit, so one that it lacks is stray only after this. */
  public static final long STRAY_NANOS = SECOND;

  /** How long a deleted queue is remembered. Every living node has seen the deletion by then. */
  public static final long TOMBSTONE_MILLIS = 60_000;

  /** A test's cleaner may empty the tables. Living nodes have registered again within this time. */
  public static final long EMPTIED_MILLIS = 3000;

  /** The limits of a sweeper's chunk. Smaller ones would not help on a slow network. */
  public static final int SWEEP_MIN_CHUNK = 500;

  public static final int SWEEP_MAX_CHUNK = 10_000;

  /** The work that a chunk aims at. On the embedded store every send waits for it. */
  public static final long SWEEP_CHUNK_NANOS = 10 * MILLI;

  public static final long SWEEP_EXCLUSIVE_CHUNK_NANOS = MILLI;

  /** A sweep starts early when this node alone has left it so much since the last. */
  public static final long SWEEP_EARLY_MESSAGES = 100_000;

  public static final long SWEEP_EARLY_BYTES = 128L << 20;

  /** A long sweep removes at least this many messages for each that the node leaves it. */
  public static final double SWEEP_LEAST_GAIN = 1.2;

  /** At this many for each it slows down, and leaves the store to sends and claims. */
  public static final double SWEEP_AMPLE_GAIN = 2;

  /**
   * Each sweep first looks for the oldest delivered messages, unless that takes longer than this.
   */
  public static final long SWEEP_COSTLY_LOOK_NANOS = 250 * MILLI;

  // Connections and health

  /** The least time-out for work that cannot be cut into chunks, such as counts and migrations. */
  public static final Duration SLOW_WORK = Duration.ofSeconds(30);

  /** A migration's steps take as long as the backlog makes them, and this is only a last resort. */
  public static final Duration MIGRATION = Duration.ofHours(6);

  /** A migration tries for this long to find the tables free of open transactions. */
  public static final Duration MIGRATION_WAIT = Duration.ofMinutes(5);

  /** Each try holds up the running nodes for two seconds, so the pauses between them double. */
  public static final Duration MIGRATION_FIRST_PAUSE = Duration.ofSeconds(1);

  public static final Duration MIGRATION_MAX_PAUSE = Duration.ofSeconds(16);

  /** A server gets this long to report its own time-out before the connection is cut. */
  public static final Duration TIMEOUT_GRACE = Duration.ofSeconds(2);

  /** Work that is under way at shutdown gets this long before its connection is cut. */
  public static final long FINISH_NANOS = SECOND;

  /** A store that does not answer holds up shutdown for no longer than this. */
  public static final long LEAVE_MILLIS = 8000;

  /** A fault is forgotten after this, since an unhealthy node may get no traffic to clear it. */
  public static final long FAULT_MEMORY_NANOS = 30 * SECOND;

  /** Claims that have failed for this long make a node unhealthy. */
  public static final long FAULT_LASTING_NANOS = SECOND;

  /**
   * A failure that keeps coming is logged this often, which shows that it lasts and fills no disk.
   */
  public static final long FAILURE_REPORT_NANOS = 10 * SECOND;

  /** One that has not come for this long is news again, and is logged with its trace. */
  public static final long FAILURE_FORGET_NANOS = 600 * SECOND;

  // Shards

  /** How soon a node notices that a shard has come or gone, unless a send names it first. */
  public static final long SHARD_NAMES_NANOS = 3 * SECOND;

  /** An idle shard's look for work. With the heartbeat it stays under a statement a second. */
  public static final long PULSE_NANOS = 2 * SECOND;

  /** A shard dozes after this many pulses with no work. By then its rates have fallen to zero. */
  public static final int QUIET_PULSES = 3;

  /** Its duties still run once in so many pulses, for upkeep that is in no hurry. */
  public static final int PULSES_PER_ROUND = 300;

  /** And one in so many of its heartbeats also reads the time and the other nodes. */
  public static final int BEATS_PER_FULL_BEAT = 10;

  /** With fewer messages in a pulse a shard is lean, so a trickle in each needs few connections. */
  public static final int LEAN_MESSAGES = 20;

  /** How long its work then waits for its one connection before it takes another. */
  public static final long LEAN_WAIT_NANOS = 500 * MILLI;

  /** Shards open this many at a time, and one that takes longer than this is not waited for. */
  public static final int SHARDS_OPENING = 4;

  public static final long SHARD_OPENING_NANOS = 250 * MILLI;

  /** Start-up waits for its shards until none has opened for this long. */
  public static final long SHARD_START_NANOS = 3 * SECOND;

  /** A store that answers, but cannot be used, waits for a person and is tried this seldom. */
  public static final long SHARD_REFUSED_NANOS = 15 * SECOND;

  /** A shard that leaves gives its running listeners this long. */
  public static final long SHARD_LEAVE_NANOS = 30 * SECOND;

  /**
   * Nothing signals that shards have opened, or that listeners have ended, so waits look so often.
   */
  public static final long SHARD_RECHECK_NANOS = 20 * MILLI;

  /** Long enough to serve a pulse of each shard, and short enough to shed a burst's threads. */
  public static final long SHARED_THREAD_MILLIS = 3000;

  /** A listener's thread waits this long for one shard's claim before it also asks the next. */
  public static final long ORDER_WAIT_NANOS = 20 * MILLI;

  /** The answer of a shard that took longer is kept this long, or that shard would get no turn. */
  public static final long ORDER_KEPT_NANOS = 2 * SECOND;

  /** A shard has a right to its share of a listener's threads for this long after a message. */
  public static final long SHARE_KEPT_NANOS = SECOND;

  private Tuning() {}
}
