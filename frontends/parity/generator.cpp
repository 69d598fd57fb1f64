// The generator of README.md in C++.
#include <signal.h>
#include <unistd.h>

#include <algorithm>
#include <chunkboard.hpp>
#include <iostream>
#include <random>
#include <set>

using namespace chunkboard;

constexpr size_t CELLS = 16 * 8 * 16;

static size_t cell(int x, int y, int z) { return 256 * y + 16 * (z & 15) + (x & 15); }
static uint32_t mix(uint32_t hash, int32_t value) { return (hash ^ value) * 16777619u; }

static void generator(Pipeline pipeline, std::string_view) {
    pipeline.stage("terrain", {}, exactly<uint16_t>(CELLS), [](Task task) {
        auto cells = task.output<uint16_t>(CELLS);
        for (int at = 0; at < 256; at++) {
            int height = mix(mix(task.seed(), 16 * task.pos().x + at % 16), 16 * task.pos().z + at / 16) >> 20 & 3;
            for (int y = 0; y <= height; y++) cells[256 * y + at] = 1;
        }
    });
    pipeline.decoration("trees", {{"terrain", 1}}, 60, [](Task task) {
        if (task.step() != 1 && task.step() != 4 && task.step() != 9) return;
        Rng rng = task.feature_rng(7);
        for (int nth = 0; nth < 20; nth++) {
            int x = rng.next_int(48) - 16, z = rng.next_int(48) - 16;
            size_t earlier;
            chunkboard_task_earlier(task.get(), &earlier);
            task.write(x, 2 + task.input<uint16_t>("terrain", {x >> 4, 0, z >> 4})[cell(x, 2, z)], z, 2 + earlier, rng.next_bool());
        }
    });
    pipeline.stage("merged", {{"terrain", 0}, {"trees", 1}}, exactly<uint16_t>(CELLS), [](Task task) {
        auto cells = task.output<uint16_t>(CELLS);
        std::ranges::copy(task.input<uint16_t>("terrain"), cells.begin());
        task.merge("trees", [&](Write write) {
            uint16_t &old = cells[cell(write.x, write.y, write.z)];
            if (write.condition == 0 || old == 0) old = write.value;
        });
    });
    pipeline.patched("veins", {}, {.base = "merged", .item_bytes = 2, .max_changed = 200, .sight = 1}, [](Task task) {
        if (task.step() != 6 && task.step() != 8) return;
        Rng rng = task.feature_rng(3, CHUNKBOARD_JAVA_XOROSHIRO);
        for (int nth = 0; nth < 100; nth++) {
            int x = rng.next_int(32) - 8, z = rng.next_int(32) - 8;
            uint16_t &old = task.chunk<uint16_t>({x >> 4, 0, z >> 4})[cell(x, 2, z)];
            old = 31 * old + int(rng.next_float() * 256);
        }
    });
}

// The numbers after a key in the stats. A null counts as 0.
static std::vector<int> numbers(const std::string &json, std::string key) {
    std::vector<int> found;
    for (size_t at = 0; (at = json.find('"' + key + "\":", at)) != json.npos;) found.push_back(atoi(&json[at += key.size() + 3]));
    return found;
}

int main(int, char **arguments) {
    chunkboard_worker_main(declare<generator>);
    uint32_t workers = atoi(arguments[1]), grouping = atoi(arguments[2]), digest = 0, chunks = 0;
    Pool pool({.declare = declare<generator>, .workers = workers, .transport = CHUNKBOARD_PROCESSES, .grouping = grouping});
    World world = pool.world(atoi(arguments[3]));
    std::vector<Ticket> rows;
    for (int z = -8; z < 8; z++) rows.push_back(world.request("veins", {-8, 0, z}, {7, 0, z}, CHUNKBOARD_IDLE));
    std::set<int> killed;
    std::minstd_rand dice(getpid());
    while (chunks < 256) {
        pool.wait(60000);
        pool.drain([&](const Event &event) {
            if (event.message) throw std::runtime_error(event.message);
            Chunk chunk(event);
            uint32_t hash = mix(mix(1, event.pos.x), event.pos.z);
            for (uint16_t value : chunk.items<uint16_t>()) hash = mix(hash, value);
            digest += hash, chunks++;
        }, 0, 1);
        if (atoi(arguments[4]) == 0) continue;
        rows[dice() % 16].set_band(dice() % 3);
        int victim = numbers(pool.stats(), "pid")[dice() % (workers + 1)];
        if (victim > 0 && chunks % 16 == 1 && killed.insert(victim).second) kill(victim, SIGKILL), usleep(1000);
    }
    std::cout << digest << ' ' << numbers(pool.stats(), "worker_deaths")[0] << '\n';
}
