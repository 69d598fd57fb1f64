// Usage: edits write|read FILE COUNT [MOST_MIB]
// Edits so many chunks of 64 KiB in a budget of 64 MiB, behind a slow store; or finds those edits.
#include <algorithm>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "check.hpp"

constexpr size_t WORDS = 16 << 10, BYTES = 4 * WORDS;

static void generator(chunkboard::Pipeline pipeline, std::string_view) {
    pipeline.stage("blocks", {}, BYTES, [](chunkboard::Task task) { task.output<uint32_t>(WORDS); });
}

int main(int count, char **arguments) {
    bool writes = arguments[1] == std::string_view("write");
    int file = open(arguments[2], O_RDWR | O_CREAT, 0600), chunks = atoi(arguments[3]);
    auto offset = [](chunkboard::Pos pos) { return off_t(BYTES) * (100 * pos.z + pos.x); };
    chunkboard::Store store{"blocks", [&](chunkboard::Pos pos) {
        std::vector<std::byte> bytes(BYTES);
        bool is_there = pread(file, bytes.data(), BYTES, offset(pos)) == BYTES && bytes[3] != std::byte(0);
        return is_there ? std::optional(bytes) : std::nullopt;
    }};
    store.save = [&](auto unsaved) {
        usleep(200 * unsaved.size());
        for (auto &chunk : unsaved) CHECK(pwrite(file, chunk.data, chunk.len, offset(chunk.pos)) == BYTES);
    };

    chunkboard::Pool pool({.declare = chunkboard::declare<generator>, .memory = 64 << 20});
    auto world = pool.world(1, store);
    for (int nth = 0; nth < chunks; nth++) {
        std::vector<uint32_t> edited(WORDS, 1 << 24 | nth);
        if (writes) {
            world.replace("blocks", {nth % 100, 0, nth / 100}, edited);
        } else {
            auto chunk = world.chunk("blocks", {nth % 100, 0, nth / 100});
            CHECK(std::ranges::equal(chunk.items<uint32_t>(), edited));
        }
    }
    pool.stop();
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%s %d chunks in %ld MiB\n", writes ? "wrote" : "found", chunks, usage.ru_maxrss >> 10);
    CHECK(count < 5 || usage.ru_maxrss >> 10 <= atoi(arguments[4]));
}
