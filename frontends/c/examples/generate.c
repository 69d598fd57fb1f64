// Generates the built-in world and prints its digest. Usage: generate SEED RADIUS [threads [PACK...]]
#include <chunkboard.h>
#include <stdio.h>
#include <stdlib.h>

struct totals {
    uint8_t digest[16];
    long chunks, failures;
};

static void add(const chunkboard_event *event, void *user) {
    struct totals *totals = user;
    if (event->kind == CHUNKBOARD_EVENT_READY) {
        chunkboard_digest_add(totals->digest, event->data);
        totals->chunks++;
    } else if (event->message) {
        fprintf(stderr, "%s\n", event->message);
        totals->failures++;
    }
}

int main(int argc, char **argv) {
    chunkboard_worker_main(NULL);
    if (argc < 3) {
        fprintf(stderr, "usage: generate SEED RADIUS [threads [PACK...]]\n");
        return 2;
    }
    chunkboard_options options = {
        .size = sizeof options,
        .builtin = true,
        .priority = CHUNKBOARD_LOW_PRIORITY,
        .transport = argc > 3 ? CHUNKBOARD_THREADS : CHUNKBOARD_PROCESSES,
        .packs = argc > 4 ? (const char *const *)argv + 4 : NULL,
    };
    int radius = atoi(argv[2]);
    chunkboard_pos from = {-radius, 0, -radius}, to = {radius, 0, radius};
    chunkboard_pool *pool = chunkboard_pool_start(&options);
    chunkboard_world *world = pool ? chunkboard_world_open(pool, atoll(argv[1]), NULL) : NULL;
    chunkboard_ticket *ticket =
        world ? chunkboard_world_request(world, "digest", from, to, CHUNKBOARD_IDLE) : NULL;
    if (!ticket) {
        fprintf(stderr, "%s\n", chunkboard_error_message());
        return 1;
    }

    struct totals totals = {0};
    while (chunkboard_ticket_remaining(ticket) > 0) {
        chunkboard_pool_wait(pool, 1000);
        chunkboard_pool_drain(pool, 0, 0, add, &totals);
    }
    char digest[33];
    chunkboard_digest_text(totals.digest, digest);
    printf("%ld chunks, digest %s\n", totals.chunks, digest);

    chunkboard_ticket_free(ticket);
    chunkboard_world_free(world);
    return chunkboard_pool_stop(pool) != CHUNKBOARD_OK || totals.failures > 0;
}
