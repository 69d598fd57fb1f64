// The library as a C program sees it. Usage: api FOLDER, which must be empty.
#define _POSIX_C_SOURCE 200809L
#include <chunkboard.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define CHECK(condition)                                                                   \
    do {                                                                                   \
        if (!(condition)) {                                                                \
            fprintf(stderr, "api.c:%d: %s; last error: %s\n", __LINE__, #condition,        \
                    chunkboard_error_message());                                           \
            exit(1);                                                                       \
        }                                                                                  \
    } while (0)

#define AT(x, z) ((chunkboard_pos){x, 0, z})

static bool failed(chunkboard_status code, const char *words) {
    return chunkboard_error_code() == code && strstr(chunkboard_error_message(), words);
}

static void crash(void) {
    static int *volatile nowhere;
    *nowhere = 1;
}

// Ten times x; each of a few rows goes wrong in its own way.
static chunkboard_status base(chunkboard_task *task, void *marker) {
    chunkboard_pos pos = chunkboard_task_pos(task);
    if (pos.z == 100 && open(marker, O_CREAT | O_EXCL | O_WRONLY, 0600) >= 0) crash();
    if (pos.z == 200) crash();
    if (pos.z == 300) return chunkboard_task_fail(task, "no ground here");
    if (pos.z == 400) CHECK(!chunkboard_task_output(task, 5));
    if (pos.z == 500) CHECK(!chunkboard_task_input(task, "sum", AT(0, 0), NULL));
    if (pos.z == 600) return 77;
    while (pos.z == 700) chunkboard_task_seed(task);
    int32_t *out = chunkboard_task_output(task, sizeof *out);
    CHECK((uintptr_t)out % 16 == 0);
    *out = 10 * pos.x + chunkboard_task_seed(task);
    return CHUNKBOARD_OK;
}

static chunkboard_status sum(chunkboard_task *task, void *user) {
    int32_t *out = chunkboard_task_output(task, sizeof *out);
    for (int x = -1; x <= 1; x++) {
        size_t len;
        *out += *(const int32_t *)chunkboard_task_input(task, "base", AT(x, 0), &len);
        CHECK(len == sizeof *out);
    }
    return CHUNKBOARD_OK;
}

// The settings name the file that says that the one-off crash has happened.
static chunkboard_status declare(chunkboard_pipeline *pipeline, const char *settings) {
    static char marker[4096];
    snprintf(marker, sizeof marker, "%s", settings);
    chunkboard_read read = {strcmp(settings, "cyclic") ? "base" : "sum", 1, 0};
    chunkboard_pipeline_stage(pipeline, "base", NULL, 0, 4, base, marker);
    chunkboard_pipeline_stage(pipeline, strcmp(settings, "nameless") ? "sum" : NULL, &read, 1, 4, sum, NULL);
    return CHUNKBOARD_OK;
}

static int32_t get(chunkboard_world *world, const char *stage, chunkboard_pos pos) {
    chunkboard_chunk *chunk = chunkboard_world_get(world, stage, pos, 0);
    int32_t value = chunk ? *(const int32_t *)chunkboard_chunk_data(chunk, NULL) : -1;
    chunkboard_chunk_free(chunk);
    return value;
}

static bool stats_have(chunkboard_pool *pool, const char *words) {
    char *stats = chunkboard_pool_stats(pool);
    bool found = strstr(stats, words);
    chunkboard_text_free(stats);
    return found;
}

static chunkboard_pool *start(uint32_t transport, const char *settings) {
    return chunkboard_pool_start(&(chunkboard_options){
        .size = sizeof(chunkboard_options), .declare = declare, .settings = settings, .workers = 2,
        .transport = transport, .priority = CHUNKBOARD_NORMAL_PRIORITY, .deadline_ms = 200});
}

static void a_segfault_costs_a_worker_and_a_retry(void) {
    chunkboard_pool *pool = start(CHUNKBOARD_PROCESSES, "crashed");
    chunkboard_world *world = chunkboard_world_open(pool, 1, NULL);
    CHECK(get(world, "base", AT(2, 100)) == 21);
    CHECK(stats_have(pool, "\"worker_deaths\":1,") && stats_have(pool, "\"reruns\":1,"));
    CHECK(get(world, "base", AT(0, 200)) == -1 && failed(CHUNKBOARD_FAILED, "SIGSEGV"));
    CHECK(stats_have(pool, "\"worker_deaths\":4,"));
    CHECK(!chunkboard_world_get(world, "base", AT(0, 700), 1) && failed(CHUNKBOARD_TIMED_OUT, ""));
    CHECK(get(world, "base", AT(1, 700)) == -1 && failed(CHUNKBOARD_FAILED, "(1, 700)"));
    CHECK(get(world, "sum", AT(-3, 0)) == -87);
    chunkboard_world_free(world);
    CHECK(chunkboard_pool_stop(pool) == CHUNKBOARD_OK);
}

static void mistakes_are_codes_with_messages(void) {
    CHECK(!chunkboard_pool_start(NULL) && failed(CHUNKBOARD_INVALID, "NULL"));
    chunkboard_options options = {0};
    CHECK(!chunkboard_pool_start(&options) && failed(CHUNKBOARD_INVALID, "options.size"));
    options = (chunkboard_options){.size = sizeof options, .builtin = true, .memory = 1000};
    CHECK(!chunkboard_pool_start(&options) && failed(CHUNKBOARD_BUDGET, "needs at least"));
    options.config = "absent.toml";
    CHECK(!chunkboard_pool_start(&options) && failed(CHUNKBOARD_INVALID, "absent.toml"));
    options = (chunkboard_options){.size = offsetof(chunkboard_options, grouping), .builtin = true, .grouping = 99};
    chunkboard_pool *older = chunkboard_pool_start(&options);
    CHECK(older && chunkboard_pool_stop(older) == CHUNKBOARD_OK);
    options = (chunkboard_options){.size = sizeof options, .builtin = true, .features = true};
    CHECK(!chunkboard_pool_start(&options) && failed(CHUNKBOARD_INVALID, "features need data packs"));
    options.size = offsetof(chunkboard_options, features);
    older = chunkboard_pool_start(&options);
    CHECK(older && chunkboard_pool_stop(older) == CHUNKBOARD_OK);
    CHECK(!start(9, "") && failed(CHUNKBOARD_INVALID, "9 is not a transport"));
    CHECK(!start(CHUNKBOARD_THREADS, "cyclic") && failed(CHUNKBOARD_INVALID, "cyclic"));
    CHECK(!start(CHUNKBOARD_THREADS, "nameless") && failed(CHUNKBOARD_INVALID, "name is NULL"));

    chunkboard_pool *pool = start(CHUNKBOARD_THREADS, "");
    CHECK(!chunkboard_world_open(pool, 0, "folder") && failed(CHUNKBOARD_INVALID, "built-in"));
    chunkboard_world *world = chunkboard_world_open(pool, 0, NULL);
    CHECK(get(world, "sum", AT(0, 300)) == -1 && failed(CHUNKBOARD_FAILED, "no ground here"));
    CHECK(get(world, "base", AT(0, 500)) == -1 && failed(CHUNKBOARD_FAILED, "without declaring"));
    CHECK(get(world, "base", AT(0, 400)) == -1 && failed(CHUNKBOARD_FAILED, "5 bytes"));
    CHECK(get(world, "base", AT(0, 600)) == -1 && failed(CHUNKBOARD_FAILED, "returned 77"));
    CHECK(get(world, "some", AT(0, 0)) == -1 && failed(CHUNKBOARD_INVALID, "base, sum"));
    CHECK(get(world, "\xff", AT(0, 0)) == -1 && failed(CHUNKBOARD_INVALID, "UTF-8"));
    CHECK(get(world, "sum", AT(INT32_MIN, 0)) == -1 && failed(CHUNKBOARD_OUT_OF_RANGE, ""));
    CHECK(!chunkboard_world_request(world, "sum", AT(0, 0), AT(0, 0), 3));
    CHECK(chunkboard_viewer_move(NULL, AT(0, 0)) == CHUNKBOARD_INVALID);
    chunkboard_pool_stop(pool);
    CHECK(get(world, "sum", AT(0, 0)) == -1 && failed(CHUNKBOARD_CLOSED, "stopped"));
    chunkboard_world_free(world);
}

struct seen {
    int kinds[5];
    uint64_t ticket;
    chunkboard_chunk *origin;
};

static void note(const chunkboard_event *event, void *user) {
    struct seen *seen = user;
    seen->kinds[event->kind]++;
    seen->ticket = event->ticket;
    CHECK(!strcmp(event->stage, "sum"));
    CHECK((event->kind == CHUNKBOARD_EVENT_FAILED) == (event->message != NULL));
    if (event->kind == CHUNKBOARD_EVENT_READY && !event->pos.x && !event->pos.z) {
        chunkboard_chunk_free(seen->origin);
        seen->origin = chunkboard_event_keep(event);
        CHECK(seen->origin && !chunkboard_event_keep(event));
    }
}

static void drain_until(chunkboard_pool *pool, struct seen *seen, int kind, int count) {
    struct pollfd ready = {.fd = chunkboard_pool_ready_fd(pool), .events = POLLIN};
    while (seen->kinds[kind] < count) {
        CHECK(poll(&ready, 1, 60000) == 1);
        CHECK(chunkboard_pool_drain(pool, 0, 1, note, seen) == CHUNKBOARD_OK);
    }
    close(ready.fd);
}

static void viewers_tickets_and_edits_arrive_by_drain(uint32_t transport) {
    chunkboard_pool *pool = start(transport, "");
    chunkboard_world *world = chunkboard_world_open(pool, 0, NULL);
    chunkboard_viewer *viewer = chunkboard_world_viewer(world, "sum", AT(0, 0), 2);
    struct seen seen = {0};
    drain_until(pool, &seen, CHUNKBOARD_EVENT_READY, 25);
    CHECK(chunkboard_world_replace(world, "base", AT(1, 0), &(int32_t){1010}, 4) == CHUNKBOARD_OK);
    drain_until(pool, &seen, CHUNKBOARD_EVENT_READY, 25 + 9);
    chunkboard_viewer_move(viewer, AT(1, 0));
    drain_until(pool, &seen, CHUNKBOARD_EVENT_READY, 25 + 9 + 5);
    chunkboard_viewer_free(viewer);
    drain_until(pool, &seen, CHUNKBOARD_EVENT_LEFT, 30);

    chunkboard_pool_set_paused(pool, true);
    chunkboard_ticket *ticket = chunkboard_world_request(world, "sum", AT(0, 301), AT(3, 301), CHUNKBOARD_IDLE);
    CHECK(chunkboard_pool_wait(pool, 20) == CHUNKBOARD_TIMED_OUT && chunkboard_ticket_remaining(ticket) == 4);
    chunkboard_ticket_set_band(ticket, CHUNKBOARD_IMMEDIATE);
    drain_until(pool, &seen, CHUNKBOARD_EVENT_FAILED, 4);
    CHECK(seen.ticket == chunkboard_ticket_id(ticket) && chunkboard_ticket_remaining(ticket) == 0);
    chunkboard_pool_stop(pool);
    chunkboard_ticket_free(ticket);
    chunkboard_world_free(world);
    CHECK(*(const int32_t *)chunkboard_chunk_data(seen.origin, NULL) == 1000);
    chunkboard_chunk_free(seen.origin);
}

static void the_builtin_world_keeps_its_edits(void) {
    int32_t lamp = chunkboard_block_id("glowstone");
    CHECK(chunkboard_block_id("stoen") == -1 && failed(CHUNKBOARD_INVALID, "\"stone\""));
    for (int run = 0; run < 2; run++) {
        chunkboard_options options = {.size = sizeof options, .builtin = true};
        chunkboard_pool *pool = chunkboard_pool_start(&options);
        if (run == 1) CHECK(!chunkboard_world_open(pool, 43, "saved") && failed(CHUNKBOARD_REFUSED, "seed"));
        chunkboard_world *world = chunkboard_world_open(pool, 42, "saved");
        if (run == 0) CHECK(chunkboard_world_set_block(world, -1, 300, 2, lamp) == CHUNKBOARD_OK);
        CHECK(chunkboard_world_set_block(world, 0, 320, 0, lamp) == CHUNKBOARD_OUT_OF_RANGE);
        chunkboard_chunk *blocks = chunkboard_world_get(world, "blocks", AT(-1, 0), 0);
        chunkboard_chunk *levels = chunkboard_world_get(world, "light_levels", AT(-1, 0), 0);
        size_t len, at = 256 * (300 + 64) + 16 * 2 + 15;
        const uint16_t *ids = chunkboard_chunk_data(blocks, &len);
        const uint8_t *light = chunkboard_chunk_data(levels, NULL);
        CHECK(len == 2 * 256 * 384 && ids[at] == lamp && light[at - 1] == 16 * 15 + 14 && light[at - 2] == 16 * 15 + 13);
        char *bottom = chunkboard_block_name(ids[0]);
        CHECK(!strcmp(bottom, "bedrock"));
        chunkboard_text_free(bottom);
        chunkboard_chunk_free(blocks);
        chunkboard_chunk_free(levels);
        chunkboard_world_free(world);
        CHECK(chunkboard_pool_stop(pool) == CHUNKBOARD_OK);
    }
}

int main(int argc, char **argv) {
    chunkboard_worker_main(declare);
    CHECK(argc == 2 && chdir(argv[1]) == 0 && setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    a_segfault_costs_a_worker_and_a_retry();
    mistakes_are_codes_with_messages();
    viewers_tickets_and_edits_arrive_by_drain(CHUNKBOARD_THREADS);
    viewers_tickets_and_edits_arrive_by_drain(CHUNKBOARD_PROCESSES);
    the_builtin_world_keeps_its_edits();
    puts("the C API's tests passed");
}
