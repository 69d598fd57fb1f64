/* chunkboard for C. Generated from the library's source by `frontends/c/tests/header.rs`.
 *
 * A function that fails returns NULL or a status other than CHUNKBOARD_OK, and leaves the cause in
 * chunkboard_error_code() and chunkboard_error_message() of the calling thread. A NULL where none
 * is allowed is such a failure. Text is UTF-8, and is copied. Pools, worlds, tickets and chunks may
 * be used from any thread, and released in any order; a viewer, a horizon or a generator from one thread at a time. */

#ifndef CHUNKBOARD_H
#define CHUNKBOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A chunk of a ticket, one that has come into view, or one in view that an edit has changed.
#define CHUNKBOARD_EVENT_READY 0

// A chunk that was delivered for a view is now in none.
#define CHUNKBOARD_EVENT_LEFT 1

// A chunk will not come.
#define CHUNKBOARD_EVENT_FAILED 2

// An edit was not carried out.
#define CHUNKBOARD_EVENT_EDIT_FAILED 3

// Edited chunks could not be saved. They are tried again.
#define CHUNKBOARD_EVENT_SAVE_FAILED 4

// A task on a thread has passed its deadline, and goes on. The message names its stage.
#define CHUNKBOARD_EVENT_OVERDUE 5

// Code that a thread of the pool called has panicked. The pool goes on.
#define CHUNKBOARD_EVENT_PANICKED 6

// A thread of the pool has died. This is the last event, and ends every ticket.
#define CHUNKBOARD_EVENT_BROKEN 7

// A viewer that reports its chunks now sees one, which has been ready before this.
#define CHUNKBOARD_EVENT_ENTERED 8

// It no longer does.
#define CHUNKBOARD_EVENT_EXITED 9

// A panic costs one task; a crash or a hang is the whole program's.
#define CHUNKBOARD_THREADS 0

// A crash, hang or kill costs one task. `main` must start with `chunkboard_worker_main`.
#define CHUNKBOARD_PROCESSES 1

// No workers: tasks run in `chunkboard_pool_run_for`, and inside any call that blocks.
#define CHUNKBOARD_CALLER 2

// A claim runs steps until more urgent work waits.
#define CHUNKBOARD_GROUP_AUTO 0

#define CHUNKBOARD_GROUP_EACH 1

#define CHUNKBOARD_GROUP_ALL 2

// The lowest priority, with one more worker at normal priority for immediate tasks.
#define CHUNKBOARD_BESIDE_GAME 0

#define CHUNKBOARD_LOW_PRIORITY 1

#define CHUNKBOARD_NORMAL_PRIORITY 2

#define CHUNKBOARD_CHACHA8 0

// As Java Edition decorates up to 1.17.
#define CHUNKBOARD_JAVA_LEGACY 1

// As it does from 1.18.
#define CHUNKBOARD_JAVA_XOROSHIRO 2

#define CHUNKBOARD_ALWAYS 0

#define CHUNKBOARD_OVER_AIR 1

// Over air, leaves and plants.
#define CHUNKBOARD_OVER_SOFT 2

// Over an opaque block.
#define CHUNKBOARD_OVER_SOLID 3

// Over the other block.
#define CHUNKBOARD_OVER_OTHER 4

// Over air that rests on the other block.
#define CHUNKBOARD_ON_OTHER 5

// Over air that hangs from the other block.
#define CHUNKBOARD_UNDER_OTHER 6

// One output, read in place. It counts against the memory budget until it is released.
typedef struct chunkboard_chunk chunkboard_chunk;

// Covers the world around its viewers with tiles: chunks nearby, then rings of ever coarser ones. A tile
// stays shown until all that replaces it has come.
typedef struct chunkboard_horizon chunkboard_horizon;

// Where a store's `load` puts what it has found, or an edit what it has made.
typedef struct chunkboard_loaded chunkboard_loaded;

// A pipeline being declared.
typedef struct chunkboard_pipeline chunkboard_pipeline;

// Workers that run one pipeline for any number of worlds.
typedef struct chunkboard_pool chunkboard_pool;

// A seeded generator whose values never change between releases. Its draws are those of Java's `Random`.
typedef struct chunkboard_rng chunkboard_rng;

// One stage at one position, during its callback. A call that its kind of stage does not have fails it.
typedef struct chunkboard_task chunkboard_task;

// A request whose chunks arrive through `chunkboard_pool_drain`, each once.
typedef struct chunkboard_ticket chunkboard_ticket;

// Somebody who sees chunks. They arrive through `chunkboard_pool_drain`, nearest first.
typedef struct chunkboard_viewer chunkboard_viewer;

// The chunks of one seed.
typedef struct chunkboard_world chunkboard_world;

// `CHUNKBOARD_OK`, or what went wrong. Later releases may add codes.
typedef int32_t chunkboard_status;

// In chunks. `y` is 0 unless the pipeline has layers.
typedef struct chunkboard_pos {
  int32_t x;
  int32_t y;
  int32_t z;
} chunkboard_pos;

// What ended a task, a load, an edit or a save. Later releases may add causes.
typedef uint32_t chunkboard_cause;

// Valid during its callback. Later releases may add kinds, and fields at the end.
typedef struct chunkboard_event {
  // One of `CHUNKBOARD_EVENT_*`.
  uint32_t kind;
  struct chunkboard_pos pos;
  // As from `chunkboard_world_id`; 0 if it is about the whole pool.
  uint64_t world;
  // As from `chunkboard_ticket_id`; 0 if it answers none.
  uint64_t ticket;
  // NULL unless it is about a chunk.
  const char *stage;
  // A ready chunk's bytes, aligned to 16; otherwise NULL.
  const void *data;
  size_t len;
  // Why it failed; otherwise NULL.
  const char *message;
  // For `chunkboard_event_keep`.
  void *reserved;
  // As from `chunkboard_viewer_id`; 0 unless it has entered or exited.
  uint64_t viewer;
  // The stage whose task, load, edit or save failed or is overdue; otherwise NULL. It may lie beneath
  // `stage`.
  const char *failed_stage;
  // Where that was.
  struct chunkboard_pos failed_pos;
  // One of `CHUNKBOARD_CAUSE_*`.
  chunkboard_cause cause;
} chunkboard_event;

typedef void (*chunkboard_event_fn)(const struct chunkboard_event *event, void *user);

// Changes `data`, a copy of a chunk's output that is aligned to 16 bytes, in place. For an output of
// another length, it calls `chunkboard_loaded_set` with `other` instead.
typedef chunkboard_status (*chunkboard_edit_fn)(void *data,
                                                size_t len,
                                                struct chunkboard_loaded *other,
                                                void *user);

// Frees something of the caller's, once the library has no more use for it. Any thread may call it.
typedef void (*chunkboard_release_fn)(void *user);

// A square of the world that is 2 to the power of `level` chunks wide. `pos` counts such squares.
typedef struct chunkboard_tile {
  struct chunkboard_pos pos;
  uint8_t level;
} chunkboard_tile;

// What a horizon does with its tiles, on the thread that calls it. Set `size` to
// `sizeof(chunkboard_tile_handlers)`.
typedef struct chunkboard_tile_handlers {
  size_t size;
  // Turns an output into a value of yours, such as a mesh, which starts hidden.
  void *(*make)(struct chunkboard_tile tile, const void *data, size_t len, void *user);
  // Starts or stops drawing a value.
  void (*set_shown)(struct chunkboard_tile tile, void *value, bool shown, void *user);
  // Frees a value, shown or not. It may be NULL.
  chunkboard_release_fn release;
  void *user;
} chunkboard_tile_handlers;

// Declares a program's own stages. It is called when a pool starts and in each worker process,
// with the options' `settings`, and must declare the same each time.
typedef chunkboard_status (*chunkboard_declare_fn)(struct chunkboard_pipeline *pipeline,
                                                   const char *settings);

// One input of a stage: the outputs of `stage` within `radius` chunks along x and z, and within
// `vertical_radius` along y.
typedef struct chunkboard_read {
  const char *stage;
  uint8_t radius;
  uint8_t vertical_radius;
} chunkboard_read;

// Makes one output, from nothing but the task's seed, context, position and inputs and the settings.
typedef chunkboard_status (*chunkboard_stage_fn)(struct chunkboard_task *task, void *user);

// How a patched stage changes its base. Set `size` to `sizeof(chunkboard_patching)`.
typedef struct chunkboard_patching {
  size_t size;
  // A stage that has been declared, whose output is an array.
  const char *base;
  // The size of the array's items: 1, 2, 4 or 8. Changes are found and kept item by item.
  size_t item_bytes;
  // The most items that one run changes, in all its chunks.
  size_t max_changed;
  // What a run sees of other runs' changes: 0 none, 1 those next to it, 2 all that can touch it.
  uint32_t sight;
  // How far a run may change chunks. 0 means 1.
  uint8_t write_radius;
  // Whether the callback is called once, and not for each of the 11 steps.
  bool in_one_step;
} chunkboard_patching;

// Set `size` to `sizeof(chunkboard_options)`, by which later releases tell which fields a program
// knows. Any other field that is 0 or NULL has its default.
typedef struct chunkboard_options {
  size_t size;
  // Declares the program's own stages.
  chunkboard_declare_fn declare;
  // What `declare` gets. Default: "".
  const char *settings;
  // Whether the pipeline has the built-in world's stages.
  bool builtin;
  // The built-in world's settings file, in TOML.
  const char *config;
  // Of its saved worlds. Default: "1.21.1".
  const char *game_version;
  // Default: the cores that this process may use.
  uint32_t workers;
  // `CHUNKBOARD_THREADS`, `CHUNKBOARD_PROCESSES` or `CHUNKBOARD_CALLER`.
  uint32_t transport;
  // `CHUNKBOARD_BESIDE_GAME`, `CHUNKBOARD_LOW_PRIORITY` or `CHUNKBOARD_NORMAL_PRIORITY`.
  uint32_t priority;
  // The CPU time after which a worker process is killed and its task retried. Default: 30 s.
  uint32_t deadline_ms;
  // The program that worker processes run. Default: this one.
  const char *worker_program;
  // The budget in bytes. Default: 256 MiB, or 512 MiB with `features`.
  size_t memory;
  // How many steps one claim runs: one of `CHUNKBOARD_GROUP_*`. Each gives the same bytes.
  uint32_t grouping;
  // How many calls to stores may load at once. Default: by the number of workers.
  uint32_t loaders;
  // A saved world, whose record supplies `config` and `game_version` where they are left out.
  const char *folder;
  // Releases such as "1.21.4,26.3". Each gets the stages "java_26.3" and "java_compressed_26.3".
  const char *clients;
  // Data packs whose terrain takes the place of the built-in world's: the game's jar, then any
  // folders or zips, then NULL.
  const char *const *packs;
  // Of the packs. Default: "overworld".
  const char *dimension;
  // For the packs: the game's report of them.
  const char *biome_parameters;
  // Of the packs, such as "amplified". Default: the saved world's, or "normal".
  const char *preset;
  // Whether to make the packs' features and structures too. Default: as the saved world was made.
  bool features;
  // With `features`: as the game's `generate-structures=false`.
  bool no_structures;
} chunkboard_options;

// Makes a world's value from its seed and context alone, and puts it in `value`.
typedef chunkboard_status (*chunkboard_per_world_fn)(int64_t seed,
                                                     const void *context,
                                                     size_t context_len,
                                                     void **value,
                                                     void *user);

// Names a state of one pipeline. The same declarations give the same ids in every process.
typedef uint32_t chunkboard_state;

// Makes a worker's value, on that worker's thread, and puts it in `value`.
typedef chunkboard_status (*chunkboard_per_worker_fn)(void **value, void *user);

// One conditional write. What `value` and `condition` mean is the generator's business.
typedef struct chunkboard_write {
  uint32_t value;
  uint16_t condition;
  int16_t y;
  // From the chunk's corner: -16 to 31 in a list, 0 to 15 at the merge.
  int8_t x;
  int8_t z;
  // 0 to 10.
  uint8_t step;
  uint8_t reserved;
} chunkboard_write;

typedef void (*chunkboard_merge_fn)(const struct chunkboard_write *write, void *user);

// One stage that a viewer wants, and how far in chunks.
typedef struct chunkboard_view {
  const char *stage;
  uint32_t distance;
  // In a pipeline with layers, how far up and down.
  uint32_t vertical_distance;
  // A circle instead of a square.
  bool round;
} chunkboard_view;

// One output to be saved, valid during the callback.
typedef struct chunkboard_unsaved {
  struct chunkboard_pos pos;
  const void *data;
  size_t len;
} chunkboard_unsaved;

// Where one stage's outputs are kept between runs. Set `size` to `sizeof(chunkboard_store)`. The
// callbacks get `user`, on the library's threads, several at once; one `save` runs at a time.
typedef struct chunkboard_store {
  size_t size;
  const char *stage;
  // Whether `load` is worth calling. It must not block. NULL says yes.
  bool (*has)(struct chunkboard_pos pos, void *user);
  // Calls `chunkboard_loaded_set` if it has the chunk, which is otherwise generated. A length that the
  // stage does not allow fails the chunk.
  chunkboard_status (*load)(struct chunkboard_pos pos, struct chunkboard_loaded *loaded, void *user);
  // Stores, for good, outputs that edits have changed. After a failure it gets them again. NULL
  // makes a store that is only read.
  chunkboard_status (*save)(const struct chunkboard_unsaved *chunks, size_t count, void *user);
  // Called once, after the last of those, also if the world does not open. It may be NULL.
  chunkboard_release_fn release;
  void *user;
} chunkboard_store;

// Set `size` to `sizeof(chunkboard_world_options)`. Any other field may be 0 or NULL.
typedef struct chunkboard_world_options {
  size_t size;
  int64_t seed;
  // As for `chunkboard_world_open`.
  const char *folder;
  // Up to 64 KiB that its tasks can read, such as its dimension. They are copied.
  const void *context;
  size_t context_len;
  // Where its chunks come from, if they are there, and where its edits go. The struct is copied.
  const struct chunkboard_store *store;
} chunkboard_world_options;

// How urgent a request is.
typedef uint32_t chunkboard_band;

#define CHUNKBOARD_OK 0

// An argument, a setting or the pipeline is not valid.
#define CHUNKBOARD_INVALID 1

// A position lies outside the world.
#define CHUNKBOARD_OUT_OF_RANGE 2

// The memory budget is too small, or taken up by chunks that are held.
#define CHUNKBOARD_BUDGET 3

// A worker program or a world's folder may not be used.
#define CHUNKBOARD_REFUSED 4

// The system refused memory, a thread or a file, or a file is damaged.
#define CHUNKBOARD_SYSTEM 5

// A stage failed.
#define CHUNKBOARD_FAILED 6

// Edits could not be saved.
#define CHUNKBOARD_UNSAVED 7

#define CHUNKBOARD_TIMED_OUT 8

// The pool has stopped.
#define CHUNKBOARD_CLOSED 9

// A bug in the library.
#define CHUNKBOARD_PANIC 10

// The failure is of none of those.
#define CHUNKBOARD_CAUSE_NONE 0

// Its callback failed, or gave an output of the wrong length.
#define CHUNKBOARD_CAUSE_ERROR 1

// A bug in the library.
#define CHUNKBOARD_CAUSE_PANIC 2

// It crashed its worker process, three times.
#define CHUNKBOARD_CAUSE_CRASH 3

// It passed its deadline.
#define CHUNKBOARD_CAUSE_OVERRUN 4

// Its worker was killed from outside, time after time.
#define CHUNKBOARD_CAUSE_KILLED 5

#define CHUNKBOARD_IMMEDIATE 0

#define CHUNKBOARD_SOON 1

#define CHUNKBOARD_IDLE 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The id of a state such as "stone" or "oak_log[axis=x]", or -1.
int32_t chunkboard_block_id(const char *name);

// A state's name and properties. Release it with `chunkboard_text_free`.
char *chunkboard_block_name(uint16_t id);

// A state's id in a release such as "26.3", for packets of your own; -1 if that lacks it.
int32_t chunkboard_block_id_in(uint16_t id, const char *release);

// A biome's name. Release it with `chunkboard_text_free`.
char *chunkboard_biome_name(uint8_t id);

// Sets one block of the built-in world. The chunks within reach of its light are redone.
chunkboard_status chunkboard_world_set_block(const struct chunkboard_world *world,
                                             int32_t x,
                                             int32_t y,
                                             int32_t z,
                                             uint16_t id);

// Adds the 16 bytes of a chunk's `digest` stage to the 16 of `sum`, which start as zeros.
chunkboard_status chunkboard_digest_add(uint8_t *sum, const uint8_t *chunk);

// Writes the 16 bytes of `sum` to the 33 of `text`, as `chunkboard generate` prints them.
chunkboard_status chunkboard_digest_text(const uint8_t *sum, char *text);

// In the callback of a store, an edit or a state, says why it fails. Returns `CHUNKBOARD_FAILED`, for
// the callback to return.
chunkboard_status chunkboard_callback_fail(const char *message);

// The same as `chunkboard_callback_fail`.
chunkboard_status chunkboard_store_fail(const char *message);

// Calls `handle` with what is ready for all tickets and viewers, most urgent first, until
// `max_events` have been handled or `budget_us` has passed. 0 events means any number; 0 µs means
// 2 ms, and 14 ms until the first view is complete. It never blocks on a worker.
chunkboard_status chunkboard_pool_drain(const struct chunkboard_pool *pool,
                                        uint32_t budget_us,
                                        size_t max_events,
                                        chunkboard_event_fn handle,
                                        void *user);

// Keeps a ready event's chunk past its callback, with no copy. It works once for each event.
struct chunkboard_chunk *chunkboard_event_keep(const struct chunkboard_event *event);

// Its bytes, aligned to 16. Their number goes to `len`, unless that is NULL.
const void *chunkboard_chunk_data(const struct chunkboard_chunk *chunk, size_t *len);

// NULL is allowed.
void chunkboard_chunk_free(struct chunkboard_chunk *chunk);

// Replaces the output of one of your stages with a copy of `data`, unless the stage does not allow that
// length. What depends on it is redone and sent to viewers again. With a store that saves, this waits
// while unsaved edits take a quarter of the budget. Without one, every edited chunk stays in memory,
// beside the budget.
chunkboard_status chunkboard_world_replace(const struct chunkboard_world *world,
                                           const char *stage,
                                           struct chunkboard_pos pos,
                                           const void *data,
                                           size_t len);

// Like `chunkboard_world_replace`, but `change` makes the new output from the current one, which is loaded
// or generated if need be. It is called once at most, with `user`, on one of the library's threads in this
// process, after the chunk's earlier edits. If it fails or leaves a wrong length, the chunk stays as it
// was and `CHUNKBOARD_EVENT_EDIT_FAILED` comes. `release`, which may be NULL, then gets `user`, also if
// this call fails.
chunkboard_status chunkboard_world_edit(const struct chunkboard_world *world,
                                        const char *stage,
                                        struct chunkboard_pos pos,
                                        chunkboard_edit_fn change,
                                        chunkboard_release_fn release,
                                        void *user);

// The status of this thread's last failure.
chunkboard_status chunkboard_error_code(void);

// Its message, valid until this thread's next failure. Never NULL.
const char *chunkboard_error_message(void);

// The stage that it is about, valid for as long; or NULL. For a chunk that failed, it is the stage whose
// task did, which may lie beneath the one that was asked for.
const char *chunkboard_error_stage(void);

// Whether it is about one chunk. That goes to `pos`, unless that is NULL.
bool chunkboard_error_pos(struct chunkboard_pos *pos);

// One of `CHUNKBOARD_CAUSE_*`.
chunkboard_cause chunkboard_error_cause(void);

// Releases text that a function has handed over.
void chunkboard_text_free(char *text);

// `levels[n]` names the stage whose output at a position shows that tile of level `n`; there are 1 to 17.
// Each far level has at least `rings` rings of tiles; 0 means 3. No other viewer may see those stages.
struct chunkboard_horizon *chunkboard_horizon_new(const struct chunkboard_world *world,
                                                  const char *const *levels,
                                                  size_t level_count,
                                                  uint32_t rings,
                                                  const struct chunkboard_tile_handlers *handlers);

// Adds or moves the viewer that you call `id`, who sees chunks within `distance`. `velocity` is NULL, or
// x, y and z in chunks a second.
chunkboard_status chunkboard_horizon_place(struct chunkboard_horizon *horizon,
                                           uint64_t id,
                                           struct chunkboard_pos pos,
                                           const float *velocity,
                                           uint32_t distance);

// Removes a viewer.
chunkboard_status chunkboard_horizon_remove(struct chunkboard_horizon *horizon, uint64_t id);

// Call it in the drain's callback. It returns true if it has taken the event, whose data is then gone.
bool chunkboard_horizon_handle(struct chunkboard_horizon *horizon,
                               const struct chunkboard_event *event);

// Call it each frame, after the drain. It asks for far tiles, and shows, hides and releases values.
chunkboard_status chunkboard_horizon_update(struct chunkboard_horizon *horizon);

// How many of the tiles that it wanted at its last update have yet to come. With one level it is 0.
size_t chunkboard_horizon_missing(const struct chunkboard_horizon *horizon);

// Releases it and its values. NULL is allowed.
void chunkboard_horizon_free(struct chunkboard_horizon *horizon);

// If this process was started as a worker, works until its pool ends, and exits. Otherwise returns
// at once. Put it first in `main`, with the options' `declare`, which may be NULL.
void chunkboard_worker_main(chunkboard_declare_fn declare);

// Adds a stage whose output is up to `max_bytes`. `run` gets `user`, on any worker, several at
// once. A cycle or an unknown stage is reported when the pool starts.
chunkboard_status chunkboard_pipeline_stage(struct chunkboard_pipeline *pipeline,
                                            const char *name,
                                            const struct chunkboard_read *reads,
                                            size_t read_count,
                                            size_t max_bytes,
                                            chunkboard_stage_fn run,
                                            void *user);

// Says that every output of a stage that `chunkboard_pipeline_stage` has added is just `max_bytes` long. A
// task, load or edit that gives another length fails, so readers can take it on trust. The same then holds
// for the patched stages over it.
chunkboard_status chunkboard_pipeline_exact(struct chunkboard_pipeline *pipeline,
                                            const char *name);

// Adds a stage whose output is a list of up to `max_writes`, for `chunkboard_task_merge`. `run` is
// called for each of the 11 steps in order, maybe by different workers.
chunkboard_status chunkboard_pipeline_decoration(struct chunkboard_pipeline *pipeline,
                                                 const char *name,
                                                 const struct chunkboard_read *reads,
                                                 size_t read_count,
                                                 size_t max_writes,
                                                 chunkboard_stage_fn run,
                                                 void *user);

// Adds a stage whose outputs are those of its base, after `run` has changed the chunks around every
// position in place, through `chunkboard_task_chunk`.
chunkboard_status chunkboard_pipeline_patched(struct chunkboard_pipeline *pipeline,
                                              const char *name,
                                              const struct chunkboard_read *reads,
                                              size_t read_count,
                                              const struct chunkboard_patching *patching,
                                              chunkboard_stage_fn run,
                                              void *user);

// Adds a feature to one of the built-in world's steps, 0 to 10. Its `index`, 100 to 9999, orders and
// seeds it. `run` works through `chunkboard_task_terrain`, `chunkboard_task_place` and
// `chunkboard_task_own_rng`.
chunkboard_status chunkboard_pipeline_feature(struct chunkboard_pipeline *pipeline,
                                              uint32_t step,
                                              uint16_t index,
                                              chunkboard_stage_fn run,
                                              void *user);

// Has `release` called with `user` once no callback of this pipeline can run any more, also if the
// pool does not start.
chunkboard_status chunkboard_pipeline_own(struct chunkboard_pipeline *pipeline,
                                          void *user,
                                          chunkboard_release_fn release);

// In `declare`, says why the pipeline cannot be declared. Returns a status for it to return.
chunkboard_status chunkboard_pipeline_fail(struct chunkboard_pipeline *pipeline,
                                           const char *message);

// Makes positions three-dimensional, with `y` from `lowest` to `highest`.
chunkboard_status chunkboard_pipeline_layers(struct chunkboard_pipeline *pipeline,
                                             int32_t lowest,
                                             int32_t highest);

// In a pipeline with layers, has a stage that has been declared run once for each column. It may
// read only flat stages.
chunkboard_status chunkboard_pipeline_flat(struct chunkboard_pipeline *pipeline, const char *name);

// Makes the world the box between two corners. No task exists outside it.
chunkboard_status chunkboard_pipeline_bounds(struct chunkboard_pipeline *pipeline,
                                             struct chunkboard_pos from,
                                             struct chunkboard_pos to);

// Names this build of the stages' code. A worker program of another version is refused.
chunkboard_status chunkboard_pipeline_version(struct chunkboard_pipeline *pipeline,
                                              const char *version);

// Builds the pipeline and starts its workers.
struct chunkboard_pool *chunkboard_pool_start(const struct chunkboard_options *options);

// For tests: runs the options' pipeline over the box between two corners, several times and on 1 to 16
// workers. It gives `CHUNKBOARD_FAILED`, with the stage and position, if an output ever differs. The workers
// are threads, or with `CHUNKBOARD_PROCESSES` processes, whose outputs must also be this process's.
chunkboard_status chunkboard_check_purity(const struct chunkboard_options *options,
                                          int64_t seed,
                                          struct chunkboard_pos from,
                                          struct chunkboard_pos to);

// The same for a world that has a context.
chunkboard_status chunkboard_check_purity_with(const struct chunkboard_options *options,
                                               int64_t seed,
                                               const void *context,
                                               size_t context_len,
                                               struct chunkboard_pos from,
                                               struct chunkboard_pos to);

// Saves what is dirty, stops the workers and releases the pool, also if it fails. It gives
// `CHUNKBOARD_UNSAVED` if an edit is lost, as any is of a world with nowhere to save. NULL is allowed.
chunkboard_status chunkboard_pool_stop(struct chunkboard_pool *pool);

// With `CHUNKBOARD_CALLER`, runs tasks on this thread, most urgent first, until `budget_us` has passed
// or none is left; 0 runs one. Returns how many claims it ran.
size_t chunkboard_pool_run_for(const struct chunkboard_pool *pool,
                               uint32_t budget_us);

// Starts at most this many soon and idle chunks a second. `INFINITY` lifts the cap.
chunkboard_status chunkboard_pool_limit_rate(const struct chunkboard_pool *pool,
                                             double chunks_per_second);

// Blocks until there may be something to drain; `CHUNKBOARD_TIMED_OUT` if the time passes first.
chunkboard_status chunkboard_pool_wait(const struct chunkboard_pool *pool, uint32_t timeout_ms);

// A new descriptor that is readable while there may be something to drain, or -1. Only poll it,
// and close it when done. Not on Windows.
int chunkboard_pool_ready_fd(const struct chunkboard_pool *pool);

// Says how late this tick is. Late ticks cut background work.
chunkboard_status chunkboard_pool_report_tick(const struct chunkboard_pool *pool,
                                              uint64_t lateness_us);

// Holds back, or lets go on, all but immediate work.
chunkboard_status chunkboard_pool_set_paused(const struct chunkboard_pool *pool, bool paused);

// The stats as JSON. Release it with `chunkboard_text_free`.
char *chunkboard_pool_stats(const struct chunkboard_pool *pool);

// A generator of your own. Release it with `chunkboard_rng_free`.
struct chunkboard_rng *chunkboard_rng_new(uint32_t kind, int64_t seed);

// Not for one that a task has handed out. NULL is allowed.
void chunkboard_rng_free(struct chunkboard_rng *rng);

// From 0 to `bound` - 1; 0 if `bound` is not positive.
int32_t chunkboard_rng_int(struct chunkboard_rng *rng, int32_t bound);

int64_t chunkboard_rng_long(struct chunkboard_rng *rng);

// From 0 up to, and without, 1.
float chunkboard_rng_float(struct chunkboard_rng *rng);

// Likewise.
double chunkboard_rng_double(struct chunkboard_rng *rng);

bool chunkboard_rng_bool(struct chunkboard_rng *rng);

// Declares a value that the tasks of each world share, such as an engine's generator, and puts its `id`
// there for `chunkboard_task_state`. `make` gets `user`, and is called when a process first needs the
// value: maybe by several workers at once, of whose values one is kept. Tasks must not change it.
// `release`, which may be NULL, gets each value, at the latest when the pool and all its handles are gone; a
// worker process ends without that.
chunkboard_status chunkboard_pipeline_per_world(struct chunkboard_pipeline *pipeline,
                                                chunkboard_per_world_fn make,
                                                chunkboard_release_fn release,
                                                void *user,
                                                chunkboard_state *id);

// Likewise for a value that each worker has to itself, such as a buffer or a cache. Tasks may change it,
// but what it holds must not change their outputs.
chunkboard_status chunkboard_pipeline_per_worker(struct chunkboard_pipeline *pipeline,
                                                 chunkboard_per_worker_fn make,
                                                 chunkboard_release_fn release,
                                                 void *user,
                                                 chunkboard_state *id);

// Whether this process is working for a pool in `chunkboard_worker_main`. There, C's streams are flushed
// after each callback; a callback that prints through buffers of its own must flush those.
bool chunkboard_is_worker(void);

// Gives a `load` or an edit a copy of `data` as its result.
chunkboard_status chunkboard_loaded_set(struct chunkboard_loaded *loaded,
                                        const void *data,
                                        size_t len);

// The chunk to make.
struct chunkboard_pos chunkboard_task_pos(const struct chunkboard_task *task);

// The seed of its world.
int64_t chunkboard_task_seed(const struct chunkboard_task *task);

// The output of `stage` at `offset` from this chunk, in place, aligned to 16 bytes. Its length
// goes to `len`, unless that is NULL. Outside the pipeline's bounds it is NULL, which is
// no failure. A read that was not declared gives NULL and fails the task.
const void *chunkboard_task_input(struct chunkboard_task *task,
                                  const char *stage,
                                  struct chunkboard_pos offset,
                                  size_t *len);

// Appends `len` zeroed bytes to the output and returns them to be filled in. The output's start is
// aligned to 16 bytes. Past the stage's `max_bytes` it gives NULL and fails the task.
void *chunkboard_task_output(struct chunkboard_task *task, size_t len);

// Fails the task and all that depends on it, with no retry. Returns `CHUNKBOARD_FAILED`.
chunkboard_status chunkboard_task_fail(struct chunkboard_task *task, const char *message);

// The bytes that its world was opened with. Their number goes to `len`, unless that is NULL.
const void *chunkboard_task_context(const struct chunkboard_task *task, size_t *len);

// The value of a state for this task's world or worker, which is made if need be. It lasts for the
// callback. If it cannot be made, this gives NULL and fails the task.
void *chunkboard_task_state(struct chunkboard_task *task, chunkboard_state id);

// For a task that may take over a millisecond: call it every so often, and return its status unless
// that is `CHUNKBOARD_OK`. It gives the core back when due, and ends a task that nobody wants.
chunkboard_status chunkboard_task_checkpoint(struct chunkboard_task *task);

// The step being run, 0 to 10 in the game's order; -1 in a stage without steps.
int32_t chunkboard_task_step(const struct chunkboard_task *task);

// A fresh generator of some `kind` for the feature with this `index`, below 10000, in this step. It
// is seeded as the game does, and lasts for the callback.
struct chunkboard_rng *chunkboard_task_feature_rng(struct chunkboard_task *task,
                                                   uint32_t kind,
                                                   uint32_t index);

// In a decoration stage, appends a write. `x` and `z` count from this chunk's corner, -16 to 31.
chunkboard_status chunkboard_task_write(struct chunkboard_task *task,
                                        int32_t x,
                                        int32_t y,
                                        int32_t z,
                                        uint32_t value,
                                        uint16_t condition);

// In a decoration stage, what this chunk has written so far. The number goes to `count`.
const struct chunkboard_write *chunkboard_task_earlier(struct chunkboard_task *task, size_t *count);

// Calls `apply` with each write of the decoration stage `lists` that lands in this chunk: by step,
// then source chunk, then order of writing. This stage must read that one at radius 1.
chunkboard_status chunkboard_task_merge(struct chunkboard_task *task,
                                        const char *lists,
                                        chunkboard_merge_fn apply,
                                        void *user);

// In a patched stage, a private copy of the chunk at `offset`, to be changed in place. Its length in
// bytes goes to `len`, unless that is NULL. Outside the write radius or the bounds it fails the task.
void *chunkboard_task_chunk(struct chunkboard_task *task,
                            struct chunkboard_pos offset,
                            size_t *len);

// In a feature of the built-in world, its own generator, fresh. It lasts for the callback.
struct chunkboard_rng *chunkboard_task_own_rng(struct chunkboard_task *task);

// In such a feature, looks at the terrain before any feature: the `block` at a place, and its column's
// ground `height` and `biome`. Each may be NULL. `x` and `z` count from the chunk's corner, -16 to 31.
chunkboard_status chunkboard_task_terrain(struct chunkboard_task *task,
                                          int32_t x,
                                          int32_t y,
                                          int32_t z,
                                          uint16_t *block,
                                          int32_t *height,
                                          uint8_t *biome);

// In such a feature, places a block if the condition `when`, such as `CHUNKBOARD_OVER_AIR`, holds once
// all earlier features have been placed.
chunkboard_status chunkboard_task_place(struct chunkboard_task *task,
                                        int32_t x,
                                        int32_t y,
                                        int32_t z,
                                        uint16_t block,
                                        uint32_t when,
                                        uint16_t other);

// Places a viewer who sees `stage` within `distance` chunks. The 3×3 around it are immediate.
struct chunkboard_viewer *chunkboard_world_viewer(const struct chunkboard_world *world,
                                                  const char *stage,
                                                  struct chunkboard_pos pos,
                                                  uint32_t distance);

// Walks or teleports. Within one chunk it costs nothing.
chunkboard_status chunkboard_viewer_move(struct chunkboard_viewer *viewer,
                                         struct chunkboard_pos pos);

// Removes it. NULL is allowed.
void chunkboard_viewer_free(struct chunkboard_viewer *viewer);

// Replaces what it wants.
chunkboard_status chunkboard_viewer_set_views(struct chunkboard_viewer *viewer,
                                              const struct chunkboard_view *views,
                                              size_t count);

// Sets its motion, in chunks a second. What lies ahead comes sooner.
chunkboard_status chunkboard_viewer_set_velocity(struct chunkboard_viewer *viewer,
                                                 float x,
                                                 float y,
                                                 float z);

// From now on, the drain says which chunks it has entered, those that it already sees included, and
// which it has exited.
chunkboard_status chunkboard_viewer_report_chunks(struct chunkboard_viewer *viewer);

// The number that those events carry.
uint64_t chunkboard_viewer_id(const struct chunkboard_viewer *viewer);

// Opens a world. With the built-in stages, a `folder` other than NULL is a Java Edition world that
// chunks come from where it has them and that edits go to. It is created if need be.
struct chunkboard_world *chunkboard_world_open(const struct chunkboard_pool *pool,
                                               int64_t seed,
                                               const char *folder);

// Opens a world that has a store of your own or a context.
struct chunkboard_world *chunkboard_world_open_with(const struct chunkboard_pool *pool,
                                                    const struct chunkboard_world_options *options);

// Ends its tickets and views, saves its edits and lets go of its store, and blocks until then. If the save
// fails, the pool keeps the store and goes on trying. The world must still be released.
chunkboard_status chunkboard_world_end(const struct chunkboard_world *world);

// Releases it, so that what its callbacks use can be freed at once. If it has had a store of yours or an
// edit by function, it is ended first, and a save that fails is tried twice more. When this returns, none
// of those callbacks runs or will, and each `release` has been called; `CHUNKBOARD_UNSAVED` says that edits
// were lost for that. Any other world is saved to its folder, if it has one, and released as by
// `chunkboard_world_free`. From within a stage, a store or an edit this cannot wait, and promises no more
// than that function. NULL is allowed.
chunkboard_status chunkboard_world_destroy(struct chunkboard_world *world);

// Ends it as `chunkboard_world_end` does, and releases it, also if that fails.
chunkboard_status chunkboard_world_close(struct chunkboard_world *world);

// Starts over with a new seed. Tickets end; viewers stay, and get the new chunks. Its store gets the
// edits so far, and is let go.
chunkboard_status chunkboard_world_reset(const struct chunkboard_world *world,
                                         int64_t seed);

// Drops what is cached or remembered of the box between two corners, as when you have saved chunks by
// yourself. Later requests there ask the store again. Edits stay in force.
chunkboard_status chunkboard_world_forget(const struct chunkboard_world *world,
                                          struct chunkboard_pos from,
                                          struct chunkboard_pos to);

// Releases it, and does not wait. Once its tickets and viewers are gone too, its edits are saved. Its store
// is in use until the store's `release` is called. NULL is allowed.
void chunkboard_world_free(struct chunkboard_world *world);

// The number that its events carry.
uint64_t chunkboard_world_id(const struct chunkboard_world *world);

// Blocks until one chunk is ready, as immediate work, for `timeout_ms` at most; 0 means no limit.
struct chunkboard_chunk *chunkboard_world_get(const struct chunkboard_world *world,
                                              const char *stage,
                                              struct chunkboard_pos pos,
                                              uint32_t timeout_ms);

// Asks for the box of chunks between two corners, both included, of any size.
struct chunkboard_ticket *chunkboard_world_request(const struct chunkboard_world *world,
                                                   const char *stage,
                                                   struct chunkboard_pos from,
                                                   struct chunkboard_pos to,
                                                   chunkboard_band band);

// Blocks until its folder or store has every edit made so far.
chunkboard_status chunkboard_world_save(const struct chunkboard_world *world);

// The number that its events carry.
uint64_t chunkboard_ticket_id(const struct chunkboard_ticket *ticket);

// How many of its chunks have yet to be drained.
uint64_t chunkboard_ticket_remaining(const struct chunkboard_ticket *ticket);

// Raises or lowers the request, and everything that it depends on.
chunkboard_status chunkboard_ticket_set_band(const struct chunkboard_ticket *ticket,
                                             chunkboard_band band);

// Cancels what is left of it. NULL is allowed.
void chunkboard_ticket_free(struct chunkboard_ticket *ticket);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CHUNKBOARD_H */
