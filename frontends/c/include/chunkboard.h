/* chunkboard for C. Generated from the library's source by `frontends/c/tests/header.rs`.
 *
 * A function that fails returns NULL or a status other than CHUNKBOARD_OK, and leaves the cause in
 * chunkboard_error_code() and chunkboard_error_message() of the calling thread. A NULL where none
 * is allowed is such a failure. Text is UTF-8, and is copied. Pools, worlds, tickets and chunks may
 * be used from any thread, and released in any order; a viewer from one thread at a time. */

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

// A panic costs one task; a crash or a hang is the whole program's.
#define CHUNKBOARD_THREADS 0

// A crash, hang or kill costs one task. `main` must start with `chunkboard_worker_main`.
#define CHUNKBOARD_PROCESSES 1

// The lowest priority, with one more worker at normal priority for immediate tasks.
#define CHUNKBOARD_BESIDE_GAME 0

#define CHUNKBOARD_LOW_PRIORITY 1

#define CHUNKBOARD_NORMAL_PRIORITY 2

// One output, read in place. It counts against the memory budget until it is released.
typedef struct chunkboard_chunk chunkboard_chunk;

// A pipeline being declared.
typedef struct chunkboard_pipeline chunkboard_pipeline;

// Workers that run one pipeline for any number of worlds.
typedef struct chunkboard_pool chunkboard_pool;

// One stage at one position, during its callback.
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
} chunkboard_event;

typedef void (*chunkboard_event_fn)(const struct chunkboard_event *event, void *user);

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

// Makes one output, from nothing but the task's seed, position and inputs and the settings.
typedef chunkboard_status (*chunkboard_stage_fn)(struct chunkboard_task *task, void *user);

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
  // `CHUNKBOARD_THREADS` or `CHUNKBOARD_PROCESSES`.
  uint32_t transport;
  // `CHUNKBOARD_BESIDE_GAME`, `CHUNKBOARD_LOW_PRIORITY` or `CHUNKBOARD_NORMAL_PRIORITY`.
  uint32_t priority;
  // The CPU time after which a worker process is killed and its task retried. Default: 30 s.
  uint32_t deadline_ms;
  // The program that worker processes run. Default: this one.
  const char *worker_program;
  // The budget in bytes. Default: 256 MiB.
  size_t memory;
} chunkboard_options;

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

// The status of this thread's last failure.
chunkboard_status chunkboard_error_code(void);

// Its message, valid until this thread's next failure. Never NULL.
const char *chunkboard_error_message(void);

// Releases text that a function has handed over.
void chunkboard_text_free(char *text);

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

// Makes positions three-dimensional, with `y` from `lowest` to `highest`.
chunkboard_status chunkboard_pipeline_layers(struct chunkboard_pipeline *pipeline,
                                             int32_t lowest,
                                             int32_t highest);

// Names this build of the stages' code. A worker program of another version is refused.
chunkboard_status chunkboard_pipeline_version(struct chunkboard_pipeline *pipeline,
                                              const char *version);

// Builds the pipeline and starts its workers.
struct chunkboard_pool *chunkboard_pool_start(const struct chunkboard_options *options);

// Saves what is dirty, stops the workers and releases the pool, also if it fails. NULL is allowed.
chunkboard_status chunkboard_pool_stop(struct chunkboard_pool *pool);

// Blocks until there may be something to drain; `CHUNKBOARD_TIMED_OUT` if the time passes first.
chunkboard_status chunkboard_pool_wait(const struct chunkboard_pool *pool, uint32_t timeout_ms);

// A new descriptor that is readable while there may be something to drain, or -1. Only poll it,
// and close it when done.
int chunkboard_pool_ready_fd(const struct chunkboard_pool *pool);

// Says how late this tick is. Late ticks cut background work.
chunkboard_status chunkboard_pool_report_tick(const struct chunkboard_pool *pool,
                                              uint64_t lateness_us);

// Holds back, or lets go on, all but immediate work.
chunkboard_status chunkboard_pool_set_paused(const struct chunkboard_pool *pool, bool paused);

// The stats as JSON. Release it with `chunkboard_text_free`.
char *chunkboard_pool_stats(const struct chunkboard_pool *pool);

// The chunk to make.
struct chunkboard_pos chunkboard_task_pos(const struct chunkboard_task *task);

// The seed of its world.
int64_t chunkboard_task_seed(const struct chunkboard_task *task);

// The output of `stage` at `offset` from this chunk, in place, aligned to 16 bytes. Its length
// goes to `len`, unless that is NULL. Above and below the pipeline's layers it is NULL, which is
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

// Opens a world. With the built-in stages, a `folder` other than NULL is a Java Edition world that
// chunks come from where it has them and that edits go to. It is created if need be.
struct chunkboard_world *chunkboard_world_open(const struct chunkboard_pool *pool,
                                               int64_t seed,
                                               const char *folder);

// Releases it. Once its tickets and viewers are gone too, its edits are saved. NULL is allowed.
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

// Replaces the output of one of your stages with a copy of `data`. What depends on it is redone
// and sent to viewers again.
chunkboard_status chunkboard_world_replace(const struct chunkboard_world *world,
                                           const char *stage,
                                           struct chunkboard_pos pos,
                                           const void *data,
                                           size_t len);

// Blocks until its folder has every edit made so far.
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

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CHUNKBOARD_H */
