#include <algorithm>
#include <chunkboard.hpp>
#include <iostream>

static void generator(chunkboard::Pipeline pipeline, std::string_view) {
    pipeline.decoration("trees", {}, 9, [](chunkboard::Task task) {
        if (task.step() != 9) return;
        auto rng = task.feature_rng(0);
        int x = rng.next_int(16), z = rng.next_int(16);
        for (int at = 0; at < 9; at++) task.write(x + at % 3 - 1, 0, z + at / 3 - 1, 1);
    });
    pipeline.stage("shade", {{"trees", 1}}, 256, [](chunkboard::Task task) {
        auto shade = task.output<uint8_t>(256);
        task.merge("trees", [&](chunkboard::Write write) { shade[16 * write.z + write.x] = write.value; });
    });
}

int main() {
    chunkboard_worker_main(chunkboard::declare<generator>);
    chunkboard::Pool pool({.declare = chunkboard::declare<generator>, .transport = CHUNKBOARD_PROCESSES});
    auto chunk = pool.world(42).chunk("shade", {0, 0, 0});
    std::cout << std::ranges::count(chunk.items<uint8_t>(), 1) << " columns are in the shade\n";
}
