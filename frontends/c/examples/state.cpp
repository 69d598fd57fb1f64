#include <chunkboard.hpp>
#include <iostream>
#include <random>

static void generator(chunkboard::Pipeline pipeline, std::string_view) {
    auto heights = pipeline.per_world([](int64_t seed, std::string_view) {
        std::mt19937_64 random(seed);
        std::vector<uint16_t> table(1024);
        for (auto &height : table) height = random() % 32;
        return table;
    });

    chunkboard::ReadList octaves; // Any range of chunkboard_read will also do.
    for (int octave = 0; octave < 3; octave++) {
        std::string name = "octave " + std::to_string(octave);
        pipeline.stage(name.c_str(), {}, chunkboard::exactly<uint16_t>(1), [=](chunkboard::Task task) {
            task.output<uint16_t>(1)[0] = heights.get(task)[(task.pos().x >> octave) & 1023];
        });
        octaves.add(name, 0);
    }
    pipeline.stage("height", octaves, chunkboard::exactly<uint16_t>(1), [=](chunkboard::Task task) {
        auto height = task.output<uint16_t>(1);
        for (const auto &read : octaves.get()) height[0] += task.input<uint16_t>(read.stage)[0];
    });
}

int main() {
    chunkboard::Pool pool({.declare = chunkboard::declare<generator>});
    auto world = pool.world(42);
    world.edit<uint16_t>("height", {0, 0, 0}, [](auto height) { height[0] += 100; });
    auto chunk = world.chunk("height", {0, 0, 0});
    std::cout << "the tower is " << chunk.items<uint16_t>()[0] << " high\n";
}
