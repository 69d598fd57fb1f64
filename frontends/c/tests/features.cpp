// What engines need from the library, beside what api.c covers.
#include <atomic>
#include <cstring>
#include <map>
#include <set>

#include "check.hpp"

using namespace chunkboard;

static std::atomic<int> runs;

static void generator(Pipeline pipeline, std::string_view settings) {
    if (settings == "refuse") throw std::runtime_error("no such dimension");
    if (settings == "cubes") chunkboard_pipeline_layers(pipeline.get(), -8, 8);
    bool is_impure = settings == "impure";
    pipeline.stage("base", {}, 4, [=](Task task) {
        int run = ++runs;
        if (task.pos().z == 77) throw std::runtime_error("too far south");
        if (task.pos().z == 78) task.write(0, 0, 0, 1);
        if (task.pos().z == 79) task.input<int>("top");
        task.checkpoint();
        task.output<int>(1)[0] = task.pos().x + 1000 * task.context().size() + (is_impure ? run : 0);
    });
    if (settings == "cubes") chunkboard_pipeline_flat(pipeline.get(), "base");
    pipeline.stage("top", {{"base", 0}}, 4, [](Task task) { task.output<int>(1)[0] = task.input<int>("base")[0]; });
    if (settings == "odd") pipeline.patched("odd", {}, {.base = "base", .item_bytes = 3}, [](Task) {});
}

static Pool start(const char *settings = "", uint32_t transport = CHUNKBOARD_THREADS) {
    return Pool({.declare = declare<generator>, .settings = settings, .transport = transport, .memory = 16 << 20});
}

static int value(const World &world, Pos pos, const char *stage = "top") {
    auto chunk = world.chunk(stage, pos);
    return chunk.items<int>()[0];
}

static void mistakes_are_named() {
    CHECK(throws(CHUNKBOARD_INVALID, "no such dimension", [] { start("refuse"); }));
    CHECK(throws(CHUNKBOARD_INVALID, "items of 3 bytes", [] { start("odd"); }));
    auto pool = start();
    auto world = pool.world(0);
    CHECK(throws(CHUNKBOARD_FAILED, "too far south", [&] { value(world, {0, 0, 77}); }));
    CHECK(throws(CHUNKBOARD_FAILED, "only a decoration stage can", [&] { value(world, {0, 0, 78}); }));
    CHECK(throws(CHUNKBOARD_FAILED, "chunkboard_reads", [&] { value(world, {0, 0, 79}); }));
    world.replace("base", {}, std::vector{5});
    CHECK(value(world, {}) == 5 && throws(CHUNKBOARD_UNSAVED, "no store", [&] { pool.stop(); }));
}

static void contexts_reach_worker_processes() {
    auto pool = start("", CHUNKBOARD_PROCESSES);
    CHECK(value(pool.world(0, "end"), {2, 0, 0}) == 3002 && value(pool.world(0), {2, 0, 0}) == 2);
}

static void a_store_is_asked_again_after_forget_and_its_failures_are_told() {
    auto pool = start();
    auto held = std::make_shared<std::atomic<int>>(0);
    auto load = [held](Pos) -> std::optional<std::vector<std::byte>> {
        if (*held < 0) throw std::runtime_error("the disk is gone");
        return *held ? std::optional(std::vector{std::byte(held->load()), {}, {}, {}}) : std::nullopt;
    };
    auto world = pool.world(0, {"top", std::move(load), [held](auto) { CHECK(*held >= 0); }});
    CHECK(value(world, {4, 0, 0}) == 4);
    *held = 9;
    CHECK(value(world, {4, 0, 0}) == 4);
    world.forget({4, 0, 0}, {4, 0, 0});
    CHECK(value(world, {4, 0, 0}) == 9);
    *held = -1;
    CHECK(throws(CHUNKBOARD_FAILED, "the disk is gone", [&] { value(world, {5, 0, 0}); }));
    long before = held.use_count();
    world.close();
    CHECK(held.use_count() == before - 2);
}

static void viewers_say_what_they_enter_on_the_callers_thread() {
    auto pool = start("cubes", CHUNKBOARD_CALLER);
    auto world = pool.world(0);
    auto viewer = world.viewer("top", {}, 0);
    chunkboard_view view{"top", 1, 3};
    CHECK(chunkboard_viewer_set_views(viewer.get(), &view, 1) == CHUNKBOARD_OK);
    viewer.set_velocity(1, 0, 0);
    viewer.report_chunks();
    std::map<uint32_t, int> kinds;
    auto settle = [&] {
        while (chunkboard_pool_run_for(pool.get(), 1000) > 0) {}
        pool.drain([&](const Event &event) {
            kinds[event.kind]++;
            CHECK(event.viewer == (event.kind >= CHUNKBOARD_EVENT_ENTERED ? viewer.id() : 0));
        }, UINT32_MAX);
    };
    runs = 0;
    settle();
    CHECK(kinds[CHUNKBOARD_EVENT_ENTERED] == 9 * 7 && runs == 9);
    viewer.move_to({1, 0, 0});
    settle();
    CHECK(kinds[CHUNKBOARD_EVENT_EXITED] == 3 * 7 && kinds[CHUNKBOARD_EVENT_READY] == 12 * 7 && runs == 12);
}

static void a_horizon_covers_the_ground_once() {
    struct Scene {
        std::set<std::pair<int, int>> covered;
        int shown = 0;
    } scene;
    static int alive;
    auto make = [](chunkboard_tile tile, const void *data, size_t len, void *) -> void * {
        CHECK(len == 4 && *static_cast<const int *>(data) == tile.pos.x);
        return ++alive, new int;
    };
    auto set_shown = [](chunkboard_tile tile, void *, bool shown, void *user) {
        auto &scene = *static_cast<Scene *>(user);
        for (int side = 1 << tile.level, at = 0; at < side * side; at++) {
            std::pair place(side * tile.pos.x + at % side, side * tile.pos.z + at / side);
            CHECK(shown ? scene.covered.insert(place).second : scene.covered.erase(place));
        }
    };
    chunkboard_tile_handlers handlers{sizeof handlers, make, set_shown, [](void *it) { --alive, delete static_cast<int *>(it); }, &scene};
    auto pool = start();
    auto world = pool.world(0);
    {
        const char *levels[] = {"top", "base"};
        Horizon horizon(chunkboard_horizon_new(world.get(), levels, 2, 2, &handlers));
        for (int x : {0, 4}) {
            CHECK(chunkboard_horizon_place(horizon.get(), 1, {x, 0, 0}, nullptr, 3) == CHUNKBOARD_OK);
            do {
                pool.wait(1);
                pool.drain([&](const Event &event) { CHECK(chunkboard_horizon_handle(horizon.get(), &event)); });
                chunkboard_horizon_update(horizon.get());
            } while (chunkboard_horizon_missing(horizon.get()) > 0);
            CHECK(scene.covered.size() == 16 * 16 && scene.covered.count({x + 7, 7}));
        }
    }
    CHECK(alive == 0);
}

static void the_purity_check_finds_a_counter() {
    chunkboard_options options{.size = sizeof options, .declare = declare<generator>, .memory = 16 << 20};
    CHECK(chunkboard_check_purity(&options, 1, {}, {2, 0, 2}) == CHUNKBOARD_OK);
    options.settings = "impure";
    CHECK(chunkboard_check_purity(&options, 1, {}, {2, 0, 2}) == CHUNKBOARD_FAILED && strstr(chunkboard_error_message(), "\"base\" is not pure"));
}

static void beacons(Pipeline pipeline, std::string_view) {
    pipeline.feature(10, 100, [block = chunkboard_block_id("gold_block")](Task task) {
        int32_t height;
        chunkboard_task_terrain(task.get(), 3, 0, 5, nullptr, &height, nullptr);
        int y = height + 100 + chunkboard_rng_int(chunkboard_task_own_rng(task.get()), 1);
        chunkboard_task_place(task.get(), 3, y, 5, block, CHUNKBOARD_OVER_AIR, 0);
    });
    // A stage of the program's own may have a payload's name.
    pipeline.stage("mesh", {{"heightmap", 0}}, 4, [](Task task) { task.output<int>(1)[0] = task.input<int16_t>("heightmap")[16 * 5 + 3]; });
}

static void the_builtin_world_takes_features() {
    Pool pool({.declare = declare<beacons>, .builtin = true, .memory = 64 << 20});
    auto world = pool.world(42);
    auto blocks = world.chunk("blocks", {});
    int top = value(world, {}, "mesh") - 1;
    CHECK(blocks.items<uint16_t>()[256 * (top + 64) + 16 * 5 + 3] == chunkboard_block_id("gold_block"));
}

int main(int count, char **) {
    chunkboard_worker_main(declare<generator>);
    mistakes_are_named();
    if (count == 1) contexts_reach_worker_processes();
    a_store_is_asked_again_after_forget_and_its_failures_are_told();
    viewers_say_what_they_enter_on_the_callers_thread();
    a_horizon_covers_the_ground_once();
    the_purity_check_finds_a_counter();
    the_builtin_world_takes_features();
    puts("the C++ tests pass");
}
