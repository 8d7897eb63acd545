//! Every size that was chosen for speed, with its reason. None shows in a result.
//!
//! Work is measured in *bytes*: a job of that many takes as long as reading them from the cache.

use std::{ops::Range, time::Duration};

/// The size of a cache line in bytes.
pub(crate) const LINE: usize = 64;

// Threads and pauses

/// A task that takes as long as reading this many bytes is too long to hold memory through.
pub(crate) const LONGEST_HOLD_BYTES: usize = 256 << 20;
/// Calls beyond this many at once allocate a workspace of their own.
pub(crate) const KEPT_WORKSPACES: usize = 64;
/// Far fewer threads than this saturate the memory of any machine.
pub(crate) const MAX_THREADS: usize = 256;
/// A call gets a thread for each piece of this much work. To measure it again, set it to 1, run
/// `cargo bench -p tilefold-benches -- ^threads`, and see where all threads overtake one, back to back.
pub(crate) const BYTES_PER_THREAD: usize = 256 << 10;
/// The work that pays for waking a worker. Set it to 0, and read the paused rows of that benchmark:
/// two threads lose at 2 MiB and win at 4.
pub(crate) const BYTES_TO_WAKE: usize = 3 << 20;
/// Jobs that follow each other this closely keep the workers awake.
pub(crate) const BURST_GAP: Duration = Duration::from_micros(50);
/// A job is cut until each thread has this many tasks, so that none waits long for the last. With twice
/// as many, a sum of 2^20 floats takes a fiftieth longer.
pub(crate) const TASKS_PER_THREAD: usize = 4;
/// Bounds on one task. Smaller ones fight over the queue, and larger ones leave threads idle.
pub(crate) const TASK_BYTES: Range<usize> = 64 << 10..1 << 20;
/// A caller that works alone cuts its job too, so that it can pause between the tasks.
pub(crate) const LONE_TASK_BYTES: usize = 16 << 20;
/// What a job borrows lies on the caller's stack. A worker prefetches this much, not to miss link by link.
pub(crate) const JOB_FRAME_BYTES: usize = 4096;
/// A last task takes microseconds, unless its thread has lost its processor.
pub(crate) const SPINS_BEFORE_YIELDING: usize = 512;
/// The work between two pauses of a loop that is no job of a crew: about 20 ms.
pub(crate) const ROUND_BYTES: usize = 64 << 20;
/// Less work than this is not worth asking the lender about.
pub(crate) const UNPAUSED_BYTES: usize = 1 << 20;

// The scheduler

/// A group costs as much as reading this many bytes, whatever its length.
pub(crate) const SEGMENT_BYTES: usize = 128;
/// The work after which a task is cut off, unless that makes more than [`MOST_SEGMENT_TASKS`].
pub(crate) const SEGMENT_TASK_BYTES: usize = 128 << 10;
pub(crate) const MOST_SEGMENT_TASKS: usize = 1024;
/// A longer task runs alone whatever the total is, so that the call can pause inside it.
pub(crate) const LONGEST_SEGMENT_TASK_BYTES: usize = 64 << 20;
/// A group costs as much as this many more members.
pub(crate) const GROUP_ELEMENTS: usize = 2;
/// The most short groups in a batch. Their totals then stay in the first cache.
pub(crate) const BATCH_GROUPS: usize = 1024;
/// The totals of a fold's pieces that fit a thread's working memory, and those that it may allocate.
pub(crate) const PARTIAL_BYTES: usize = 128 << 10;
pub(crate) const MOST_PARTIAL_BYTES: usize = 4 << 20;
/// The bytes of totals that one pass down columns keeps in the first cache.
pub(crate) const STRIP_BYTES: usize = 8 << 10;
/// The same for rows that come from memory, which is a tenth slower to deliver them in shorter runs.
pub(crate) const STREAMED_STRIP_BYTES: usize = 32 << 10;
/// Room of up to this size comes from a thread's workspace, of which it is a quarter.
pub(crate) const SMALL_ROOM_BYTES: usize = 512 << 10;
/// The size of a large page on x86-64 and on most of AArch64.
pub(crate) const HUGE_PAGE_BYTES: usize = 2 << 20;

// Staging and steps

/// The side of the squares in which a transposition goes, so that it uses up its cache lines.
pub(crate) const SQUARE_SIDE: usize = 64;
/// How many short rows ahead a loop prefetches, and how much of each that it gathers.
pub(crate) const ROWS_AHEAD: usize = 4;
pub(crate) const PREFETCHED_BYTES: usize = 512;
/// A longer run is copied in pieces of this size. On Zen 3 that took one staged call from 1.26 to 0.48 ms.
pub(crate) const COPY_BYTES: usize = 2048;
/// The number of integers that are copied at a time.
pub(crate) const INTEGER_PIECE: usize = 1024;
/// The most bytes that pass through the buffer at a time.
pub(crate) const WINDOW_BYTES: usize = 16_000;
/// Asking the lender once more takes as long as fetching this many bytes that are not needed.
pub(crate) const REQUEST_BYTES: usize = 256;
/// The number of elements that are staged at a time: whole tiles that fit the first cache.
pub(crate) const STAGE: usize = 4096;
/// A transposed layout is staged in larger pieces, which use more of each cache line they fetch.
pub(crate) const TRANSPOSED_STAGE: usize = 8 * STAGE;
/// About how many times longer a staged element takes than a borrowed one.
pub(crate) const STAGING_COST: usize = 4;
/// Runs shorter than this gain nothing from vectors.
pub(crate) const SHORT_RUN: usize = 8;
/// How far ahead a loop along one run prefetches, which the hardware does too late.
pub(crate) const RUN_PREFETCH_BYTES: usize = 2048;
/// A block of the widest type in a recipe. With half as much, setting up the steps takes a fifth of the time.
pub(crate) const STEP_BLOCK_BYTES: usize = 16 << 10;
/// A gathered element takes about as long as reading this many bytes from the cache.
pub(crate) const GATHER_BYTES: usize = 16;

// Sums and extremes

/// The rows that are combined for one load and store of the totals. More would compete for the
/// same cache sets when the pitch is a power of two.
pub(crate) const ROWS_AT_ONCE: usize = 4;
/// About the largest cache that a core has. The `sum` benchmark shows the step from 2^20 to 2^26.
pub(crate) const LAST_CACHE_BYTES: usize = 32 << 20;
/// The most products that advance together.
pub(crate) const PRODUCT_LANES: usize = 64;
/// The most vectors of totals in flight. The `sum` benchmark shows the effect of other numbers.
pub(crate) const CHAINS: usize = 2;
/// A group starts on all of its tiles at once, so the prefetch leads by a group and this much more.
pub(crate) const TILE_PREFETCH_BYTES: usize = 1024;
/// The most rows that are reduced together. More would crowd each other out of the first cache.
pub(crate) const MAX_GROUP: usize = 16;
/// Fewer rows than this are quicker one at a time.
pub(crate) const MIN_GROUP: usize = 3;
/// Memory delivers more to a few long streams than to many tiles that lie side by side. The `sum`
/// benchmark at 2^26 shows the effect of this number and the next two.
pub(crate) const STREAMS: usize = 8;
/// A stream of fewer tiles than this gains nothing.
pub(crate) const MIN_STREAM_TILES: usize = 15;
/// How far ahead each stream is prefetched.
pub(crate) const STREAM_PREFETCH_BYTES: usize = 384;
/// Rows of this many bytes are long enough for an unordered reduction to take them one at a time.
pub(crate) const LONG_ROW_BYTES: usize = 192;
/// The vectors of a wide row whose totals stay in registers together.
pub(crate) const ROW_VECTORS: usize = 4;
/// The most blocks whose totals are kept at a time.
pub(crate) const ROUND_BLOCKS: usize = 2048;
/// The blocks that are read together from memory, so that each lane can get a long stream.
pub(crate) const STREAMED_BLOCKS: usize = 16;
/// Groups shorter than this are searched for their extremes side by side.
pub(crate) const SHORT_ARG_GROUP: usize = 32;

// Scans

/// Threads read a stretch twice: for the totals of its blocks, and to scan them. This much for each
/// thread is still cached the second time. The `scan` benchmark at 2^26 shows the effect.
pub(crate) const SCAN_ROUND_BYTES: usize = 2 << 20;
/// The outputs that are staged at a time, unless the input is staged in shorter pieces. The two overflow
/// the first cache even at [`STAGE`], where setting up the pieces takes a twentieth of the time.
pub(crate) const SCAN_PIECE: usize = 4 * STAGE;
/// The least number of rows that are scanned together.
pub(crate) const SCAN_GROUP: usize = 8;
/// The vectors that are loaded before the earlier ones are stored. Arrays that are allocated one
/// after another often lie a few bytes apart modulo 4 KiB, and a load then waits for any recent
/// store that only seems to overlap it.
pub(crate) const SCAN_VECTORS: usize = 4;
/// Lines up to this long are scanned in batches, since one alone can't fill the lanes.
pub(crate) const SHORT_LINE: usize = 2048;
/// Lines up to this long are quickest one value at a time.
pub(crate) const TINY_LINE: usize = 16;

// Statistics, `top` and exact sums

/// Columns are added this many rows at a time. More would be more streams than a cache follows.
pub(crate) const STAT_ROWS_AT_ONCE: usize = 8;
/// Fewer values than this don't repay clearing the bins and reading them out.
pub(crate) const VALUES_FOR_BINS: usize = 2048;
/// Adding a value takes about as long as reading this many bytes from the cache.
pub(crate) const EXACT_VALUE_BYTES: usize = 16;
/// The lengths that a stretch may have.
pub(crate) const TOP_STRETCH: Range<usize> = 16..512;
/// The most elements that are searched under one floor, and the least that are worth a task.
pub(crate) const TOP_PIECE: usize = 128 << 10;
/// The most elements that are staged at a time.
pub(crate) const TOP_STAGED: usize = 8 * STAGE;
/// Groups lie side by side if all passes over one take no more steps than this.
pub(crate) const SHORT_TOP_STEPS: usize = 4096;
/// The longest groups that lie side by side.
pub(crate) const SHORT_TOP_GROUP: usize = 256;
/// The width of a batch of long columns that is staged, and of one that is read where it lies.
pub(crate) const STAT_STRIP_BYTES: Range<usize> = 512..2048;

// Scatter

/// An array larger than this is prefetched, and worth sharing out among threads. It is about the
/// second-level cache. The `scatter` benchmark shows the step as the output grows.
pub(crate) const CACHED_BYTES: usize = 512 << 10;
/// How many edges ahead a slot is prefetched.
pub(crate) const SLOT_LOOKAHEAD: usize = 32;
/// How many edges ahead the cached loop prefetches the edges themselves, which the hardware does too
/// late. `GatherScatterBenchmark` with 2^16 outputs shows the effect.
pub(crate) const EDGE_LOOKAHEAD: usize = 256;
/// The edges in one turn of the cached loop, which the compiler won't unroll past its checks. Only
/// sums have it: the other steps take too long for it to show.
pub(crate) const UNROLL: usize = 8;
/// With this many edges to a slot, so few of them change its extreme that a branch is well predicted.
pub(crate) const SETTLING_EDGES: usize = 128;
/// The rows whose edges are selected at a time.
pub(crate) const ROW_BLOCK: usize = 256;
/// How many edges ahead rows are prefetched, and how much of each. The hardware finds the rest.
pub(crate) const ROW_LOOKAHEAD: usize = 8;
pub(crate) const ROW_HEAD_BYTES: usize = 256;
/// The rows of events that are prefetched at once: about as many misses as a core can follow.
pub(crate) const PREFETCHED_ROWS: usize = 32;
/// The offsets that are copied at a time, if they are not a slice. That costs little more than two.
pub(crate) const OFFSET_WINDOW: usize = 64;
/// The most outputs in a window. Larger ones have more even teams, and give threads fewer tasks.
pub(crate) const WINDOW: usize = 256;
/// A window also ends once it has about this many edges, so that few busy outputs still make tasks.
pub(crate) const WINDOW_EDGES: usize = 1 << 15;
/// The most tasks in a round.
pub(crate) const MOST_WINDOW_TASKS: usize = 128;
/// Derived values are computed once if they fit a buffer of this size, and otherwise for each edge.
pub(crate) const MOST_STAGED_BYTES: usize = 16 << 20;
/// Rows of this many elements gain more from vectors than a private copy of them costs.
pub(crate) const COPIED_WIDTH: usize = 48;
/// This many edges to a slot have most likely hit every one, if they are spread evenly. A pass that
/// only finds the slots that are hit may then end.
pub(crate) const COVERING_EDGES: usize = 16;
/// With this many edges to a slot, a pass over the slots costs little beside one over the edges.
pub(crate) const BUSY_EDGES: usize = 4;
/// The edges that are updated a column at a time, while their rows stay in the first cache.
pub(crate) const COLUMN_BLOCK: usize = 256;
/// Rows of this many bytes are worth sharing out even when the output is cached.
pub(crate) const SHARED_ROW_BYTES: usize = 256;
/// More threads would spend their time skipping each other's edges.
pub(crate) const MAX_OWNERS: usize = 8;
/// Numbering an edge's slot costs as much as this many bytes of a table.
pub(crate) const NUMBERING_BYTES: usize = 48;
/// How many edges ahead a place in the result is prefetched. Its cursor is, twice as many ahead.
pub(crate) const PLACE_LOOKAHEAD: usize = 16;
/// Placing an edge takes as long as reading this many bytes.
pub(crate) const EDGE_BYTES: usize = 64;
/// Writing to more slots than this, spread over more bytes, misses the table of pages at most edges.
pub(crate) const SPREAD_SLOTS: usize = 2048;
pub(crate) const SPREAD_BYTES: usize = 3 << 20;
/// So few buckets keep their ends in the first cache.
pub(crate) const BUCKETS: usize = 128;
/// The memory of one bucket. It is no power of two, so that buckets start in different cache sets.
pub(crate) const BUCKET_BYTES: usize = 6272;
/// A scatter of fewer elements than this goes straight to its loop.
pub(crate) const SHORT_SCATTER: usize = 1 << 14;
/// The edges that a plan of integer rows lists at a time, on the stack.
pub(crate) const LANE_PIECE: usize = 64;
/// Both sums of this many float slots fit the first cache, so taking those beats counting first.
pub(crate) const FEW_SLOTS: usize = 2048;
/// Hashed bins get about this many edges each, so that few pass a crowd's size by chance.
pub(crate) const EDGES_PER_BIN: usize = 2048;
/// Counting an edge into its bin takes as long as reading this many bytes.
pub(crate) const BINNING_BYTES: usize = 32;
/// With fewer bins, each count would wait for an earlier one.
pub(crate) const LEAST_BINS: usize = 1024;

// Compaction

/// Small counts are unpredictable, so this many copies are written whatever the count is.
pub(crate) const BLIND_COPIES: usize = 4;
/// With fewer than one row in this many marked, visiting just those beats the vector loop.
pub(crate) const SPARSE_MARKS: usize = 32;

// Products of matrices

/// The rows of results in registers. With four vectors each, or two where there are 16 registers, they just fit.
pub(crate) const REGISTER_ROWS: usize = 6;
/// The most rows in a block, which all use each packed panel, and the most bytes of its results. With
/// its part of the first operand they fit the second cache.
pub(crate) const BLOCK_ROWS: usize = 258;
pub(crate) const BLOCK_BYTES: usize = 256 << 10;
/// The most bytes of a row that are multiplied with one panel: three tiles of floats.
pub(crate) const PANEL_DEPTH_BYTES: usize = 1536;
/// A block has at most this many terms in all, about 4 ms of work, so that the call can pause.
pub(crate) const BLOCK_TERMS: usize = 1 << 28;
/// Up to this many rows are quicker one at a time than with a packed panel.
pub(crate) const FEW_QUERIES: usize = 2;
/// Products of up to this many terms in all get a lane each.
pub(crate) const TINY_PRODUCT: usize = 256;

// Folds by key

/// The rows that are split into integers at a time. A few columns of them fit the first cache, and
/// start in different sets of it.
pub(crate) const KEYED_ROWS: usize = 480;
/// The stretches of rows, and the rows of each, that a column's scale is chosen by.
pub(crate) const SCALE_SAMPLE: [usize; 2] = [16, 32];
/// Rounding a sum takes about as long as reading this many bytes.
pub(crate) const ROUNDING_BYTES: usize = 256;
/// The most integers that a value is split into. Wider columns leave more to the slow path.
pub(crate) const MOST_PARTS: usize = 5;
/// A table that would still fit this many bytes is kept several times, and rows take turns with the
/// copies. Rows of one key then don't wait for each other's stores.
pub(crate) const COPIED_TABLE_BYTES: usize = 16 << 10;
pub(crate) const TABLE_COPIES: usize = 4;
/// Up to this size each thread has its own table. A larger one is shared, in this many stripes for each.
pub(crate) const PRIVATE_TABLE_BYTES: usize = 8 << 20;
pub(crate) const STRIPES_PER_THREAD: usize = 4;

// Order

/// The items that are staged and sorted together, or dealt into buckets together, in the second cache.
pub(crate) const SORT_PIECE: usize = 16 << 10;
/// Fewer items than this are compared, since counting them starts by clearing a count for each byte.
pub(crate) const COUNTED_ITEMS: usize = 64;
/// A long line is dealt into buckets of about this many items, and at most so many buckets.
pub(crate) const BUCKET_ITEMS: usize = 8 << 10;
pub(crate) const MOST_BUCKETS: usize = 256;
/// The sampled items for each bucket. With so many, few buckets are twice their share.
pub(crate) const SAMPLES_PER_BUCKET: usize = 16;
/// Sorting an item, and selecting among items, take as long as reading this many bytes for each.
pub(crate) const SORT_BYTES: usize = 256;
pub(crate) const SELECT_BYTES: usize = 64;
/// Up to this many quantiles of a long line are each looked for between two sampled keys.
pub(crate) const MOST_BRACKETS: usize = 8;
/// The binary searches that advance together, so that their loads overlap.
pub(crate) const SEARCHES: usize = 8;
/// Reading one element by itself takes as long as copying this many in a run.
pub(crate) const LONE_READ: usize = 32;

// Windows and recurrences

/// The windows that are computed together. Their few buffers fit the first cache.
pub(crate) const WINDOW_BLOCK: usize = 1024;
/// The most lines that share vectors. More would leave each too short a stretch in a buffer.
pub(crate) const LINE_LANES: usize = 64;
/// The most lines in a recurrence's batch where they are neighbours in memory, and are read in place.
pub(crate) const ADJACENT_LINES: usize = 256;
