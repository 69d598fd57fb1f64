#include <chunkboard.h>
#include <stdio.h>

static chunkboard_status peak(chunkboard_task *task, void *user) {
    chunkboard_pos pos = chunkboard_task_pos(task);
    uint64_t place = (uint64_t)(uint32_t)pos.x << 32 | (uint32_t)pos.z;
    int32_t *height = chunkboard_task_output(task, sizeof *height);
    *height = 40 + ((place ^ chunkboard_task_seed(task)) * 0x9e3779b97f4a7c15 >> 58);
    return CHUNKBOARD_OK;
}

static chunkboard_status smooth(chunkboard_task *task, void *user) {
    int32_t *height = chunkboard_task_output(task, sizeof *height);
    for (int at = 0; at < 9; at++) {
        chunkboard_pos offset = {at % 3 - 1, 0, at / 3 - 1};
        *height += *(const int32_t *)chunkboard_task_input(task, "peak", offset, NULL) / 9;
    }
    return CHUNKBOARD_OK;
}

static chunkboard_status declare(chunkboard_pipeline *pipeline, const char *settings) {
    chunkboard_read peaks = {.stage = "peak", .radius = 1};
    chunkboard_pipeline_stage(pipeline, "peak", NULL, 0, sizeof(int32_t), peak, NULL);
    return chunkboard_pipeline_stage(pipeline, "smooth", &peaks, 1, sizeof(int32_t), smooth, NULL);
}

int main(void) {
    chunkboard_worker_main(declare);
    chunkboard_options options = {
        .size = sizeof options, .declare = declare, .transport = CHUNKBOARD_PROCESSES};
    chunkboard_pool *pool = chunkboard_pool_start(&options);
    chunkboard_world *world = pool ? chunkboard_world_open(pool, 42, NULL) : NULL;
    chunkboard_chunk *chunk =
        world ? chunkboard_world_get(world, "smooth", (chunkboard_pos){0, 0, 0}, 0) : NULL;
    if (!chunk) {
        fprintf(stderr, "%s\n", chunkboard_error_message());
        return 1;
    }
    printf("the origin is %d high\n", *(const int32_t *)chunkboard_chunk_data(chunk, NULL));
    chunkboard_chunk_free(chunk);
    chunkboard_world_free(world);
    return chunkboard_pool_stop(pool);
}
