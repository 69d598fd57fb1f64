// Prints the digest of a chunk with features, as the command does. With the seed 7, the example pack
// has a hamlet there. Usage: packs structures|no-structures PACK...
#include <chunkboard.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    chunkboard_options options = {
        .size = sizeof options,
        .builtin = true,
        .transport = CHUNKBOARD_THREADS,
        .packs = (const char *const *)argv + 2,
        .features = true,
        .no_structures = !strcmp(argv[1], "no-structures"),
    };
    chunkboard_pos hamlet = {3, 0, -7};
    chunkboard_pool *pool = chunkboard_pool_start(&options);
    chunkboard_world *world = pool ? chunkboard_world_open(pool, 7, NULL) : NULL;
    chunkboard_chunk *chunk = world ? chunkboard_world_get(world, "digest", hamlet, 0) : NULL;
    if (!chunk) {
        fprintf(stderr, "%s\n", chunkboard_error_message());
        return 1;
    }

    uint8_t sum[16] = {0};
    char digest[33];
    chunkboard_digest_add(sum, chunkboard_chunk_data(chunk, NULL));
    chunkboard_digest_text(sum, digest);
    printf("1 chunks, digest %s\n", digest);

    chunkboard_chunk_free(chunk);
    chunkboard_world_free(world);
    return chunkboard_pool_stop(pool) != CHUNKBOARD_OK;
}
