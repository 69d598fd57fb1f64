// What keeps a C++ program safe: lifetimes, lengths, alignment, state, output and errors.
// Usage: safety [planted], of which the second overflows a chunk for the sanitizer to find.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <thread>

#include "check.hpp"

using namespace chunkboard;
using Bytes = std::vector<std::byte>;

constexpr size_t CELLS = 64;
constexpr uint32_t TRANSPORTS[] = {CHUNKBOARD_THREADS, CHUNKBOARD_PROCESSES, CHUNKBOARD_CALLER};

// Only the pool's process fills it in.
static int registry;

// Counts its instances, and cannot be moved.
template <class Tag> struct Counted {
    static inline std::atomic<int> made, alive;
    int64_t value;
    std::thread::id maker = std::this_thread::get_id();
    explicit Counted(int64_t value) : value(value) { made++, alive++; }
    Counted(Counted &&) = delete;
    ~Counted() { alive--; }
};
using Noise = Counted<struct OfWorld>;
using Buffer = Counted<struct OfWorker>;

static void declare_arrays(Pipeline pipeline) {
    pipeline.stage("exact", {}, exactly<uint16_t>(CELLS), [](Task task) { task.output<uint16_t>(task.pos().z == 50 ? 3 : CELLS); });
    pipeline.stage("loose", {}, 2 * CELLS, [](Task task) { task.output<uint16_t>(CELLS); });
    chunkboard_patching patching{.base = "exact", .item_bytes = 2, .max_changed = 9, .in_one_step = true};
    pipeline.patched("over_exact", {}, patching, [](Task task) { task.chunk<uint16_t>().data()[52] = 1; });
    patching.base = "loose";
    pipeline.patched("over_loose", {}, patching, [](Task task) { task.chunk<uint16_t>()[52] = 1; });
    pipeline.patched("unchecked", {}, patching, [](Task task) { task.chunk<uint16_t>().data()[52] = 1; });
    pipeline.stage("mixed", {}, 64, [](Task task) {
        task.output<uint8_t>(1)[0] = 3;
        task.output<uint64_t>(task.pos().z == 50 ? SIZE_MAX / 8 + 2 : 1)[0] = 4;
        task.output<uint8_t>(1)[0] = 5;
        task.output<uint16_t>(1)[0] = 6;
    });
}

static void declare_states(Pipeline pipeline) {
    auto noise = pipeline.per_world([](int64_t seed, std::string_view context) {
        if (context == "void") throw std::runtime_error("the void has no noise");
        return Noise(100 * seed + context.size());
    });
    auto buffer = pipeline.per_worker([] { return Buffer(0); });
    pipeline.stage("noisy", {}, 8, [=](Task task) {
        Buffer &own = buffer.get(task);
        CHECK(own.maker == std::this_thread::get_id() && &own == &buffer.get(task));
        own.value = noise.get(task).value;
        task.output<int64_t>(1)[0] = own.value + task.pos().x;
    });
}

static void declare_layers(Pipeline pipeline) {
    ReadList reads;
    for (int nth = 1; nth <= 3; nth++) {
        std::string name = "a layer with a long name, number " + std::to_string(nth);
        pipeline.stage(name.c_str(), {}, 4, [=](Task task) { task.output<int>(1)[0] = nth * task.pos().x; });
        reads.add(name, nth);
    }
    auto sum = [=](Task task) {
        int &total = task.output<int>(1)[0];
        for (const auto &read : reads.get()) total += task.input<int>(read.stage, {read.radius, 0, 0})[0];
    };
    pipeline.stage("built", reads, 4, sum);
    pipeline.stage("listed", reads.get(), 4, sum);
    pipeline.decoration("trees", {}, 1, [](Task) {});
    pipeline.stage("merges", {}, 0, [](Task task) { task.merge("trees", [](Write) {}); });
}

static void declare_printers(Pipeline pipeline, const std::string &log_path) {
    if (chunkboard_is_worker()) std::ios::sync_with_stdio(false);
    std::shared_ptr<FILE> log(fopen(log_path.c_str(), "a"), fclose);
    pipeline.stage("prints", {}, 0, [=](Task) {
        printf("[printf]");
        std::cout << "[cout]";
        fputs("[file]", log.get());
    });
    pipeline.stage("crashes", {}, 0, [](Task) {
        puts("[last words]");
        _exit(1);
    });
}

static void generator(Pipeline pipeline, std::string_view settings) {
    if (settings == "arrays") declare_arrays(pipeline);
    if (settings == "states") declare_states(pipeline);
    if (settings == "layers") declare_layers(pipeline);
    if (settings.starts_with('/')) declare_printers(pipeline, std::string(settings));
    if (settings == "registry") pipeline.stage("stone", {}, 4, [](Task task) { task.output<int>(1)[0] = registry; });
}

static chunkboard_options options(const char *settings, uint32_t transport = CHUNKBOARD_THREADS) {
    return {.declare = declare<generator>, .settings = settings, .workers = 2, .transport = transport,
            .priority = CHUNKBOARD_NORMAL_PRIORITY, .memory = 16 << 20};
}

template <class T> static T item(const World &world, const char *stage, Pos pos = {}, size_t at = 0) {
    auto chunk = world.chunk(stage, pos);
    return chunk.items<T>()[at];
}

template <class Body> static Error error_of(Body body) {
    try {
        body();
    } catch (const Error &error) {
        return error;
    }
    CHECK(!"nothing was thrown");
    abort();
}

static bool is_at(const Error &error, std::string_view stage, int x, int z) {
    return error.stage == stage && error.pos && error.pos->x == x && error.pos->z == z;
}

// Hands `handle` the next `count` events of this kind.
template <class Handle> static void await(const Pool &pool, uint32_t kind, int count, Handle handle) {
    while (count > 0) {
        CHECK(pool.wait(60000));
        pool.drain([&](const Event &event) {
            if (event.kind == kind) count--, handle(event);
        });
    }
}

// The tests keep it on the heap, where the sanitizer sees any use after its end.
struct Database {
    std::mutex mutex;
    std::map<int, Bytes> chunks;
    int failures = 0;

    Store store(const char *stage) {
        auto load = [this](Pos pos) {
            std::lock_guard lock(mutex);
            return chunks.contains(pos.x) ? std::optional(chunks[pos.x]) : std::nullopt;
        };
        auto save = [this](std::span<const chunkboard_unsaved> unsaved) {
            usleep(5000);
            std::lock_guard lock(mutex);
            if (failures > 0 && failures--) throw std::runtime_error("the disk is full");
            for (const auto &chunk : unsaved) {
                auto *start = static_cast<const std::byte *>(chunk.data);
                chunks[chunk.pos.x].assign(start, start + chunk.len);
            }
        };
        return {stage, load, save};
    }
};

static void a_world_that_is_destroyed_has_saved_and_calls_nothing_more(uint32_t transport) {
    Pool pool(options("arrays", transport));
    std::optional<Viewer> viewer;
    std::optional<Ticket> ticket;
    for (bool resets : {false, true}) {
        auto database = std::make_unique<Database>();
        database->failures = resets ? 0 : 1;
        {
            auto world = pool.world(1, database->store("exact"));
            viewer = world.viewer("over_exact", {}, 3);
            ticket = world.request("exact", {}, {40, 0, 40}, CHUNKBOARD_IDLE);
            world.replace("exact", {1, 0, 0}, std::vector<uint16_t>(CELLS, 7));
            world.edit<uint16_t>("exact", {2, 0, 0}, [](auto cells) { cells[0] = 9; });
            if (resets) CHECK(chunkboard_world_reset(world.get(), 2) == CHUNKBOARD_OK);
        }
        CHECK(database->chunks.size() == 2 && database->chunks[1][0] == std::byte(7) && database->chunks[2][0] == std::byte(9));
        database.reset();
        viewer->move_to({100, 0, 0});
        CHECK(item<uint16_t>(pool.world(1), "over_exact", {}, 52) == 1);
    }
    pool.stop();
}

static void a_broken_store_is_cut_off_and_the_loss_is_told() {
    Pool pool(options("arrays"));
    auto database = std::make_unique<Database>();
    database->failures = 1000;
    {
        auto world = pool.world(1, database->store("exact"));
        world.replace("exact", {3, 0, 0}, std::vector<uint16_t>(CELLS));
        Error error = error_of([&] { world.close(); });
        CHECK(error.status == CHUNKBOARD_UNSAVED && is_at(error, "exact", 3, 0));
        fputs("expected: ", stderr);
    }
    database.reset();
    CHECK(throws(CHUNKBOARD_UNSAVED, "its world has been destroyed", [&] { pool.stop(); }));
}

static void a_temporary_world_lasts_as_long_as_its_ticket() {
    Pool pool(options("arrays"));
    auto database = std::make_unique<Database>();
    database->chunks[4] = Bytes(2 * CELLS, std::byte(8));
    auto store = database->store("exact");
    store.has = [](Pos pos) { return pos.z == 0; };
    auto ticket = pool.world(1, store).request("exact", {4, 0, 0}, {4, 0, 1}, CHUNKBOARD_SOON);
    await(pool, CHUNKBOARD_EVENT_READY, 2, [](const Event &event) {
        CHECK(*static_cast<const uint8_t *>(event.data) == (event.pos.z == 0 ? 8 : 0));
    });
}

static void an_edit_may_hold_the_last_owner_of_its_world() {
    Pool pool(options("arrays"));
    Database database;
    auto world = std::make_shared<World>(pool.world(1, database.store("exact")));
    std::atomic<bool> is_last = false;
    world->edit<uint16_t>("exact", {}, [world, &is_last](auto) { is_last.wait(false); });
    world.reset();
    is_last = true;
    is_last.notify_all();
    pool.stop();
    CHECK(database.chunks.size() == 1);
}

static void outputs_of_a_wrong_length_reach_no_reader(uint32_t transport) {
    Pool pool(options("arrays", transport));
    Database database;
    database.chunks = {{10, Bytes(100)}, {20, Bytes()}, {30, Bytes(2 * CELLS + 2)}};
    for (const char *stage : {"exact", "over_exact"}) {
        auto world = pool.world(1, database.store(stage));
        for (int x : {10, 20, 30}) {
            Error error = error_of([&] { world.chunk("over_exact", {x, 0, 0}); });
            CHECK(error.status == CHUNKBOARD_FAILED && strstr(error.what(), "declares exactly 128"));
            CHECK(error.stage == stage && error.pos->x == x && error.cause == CHUNKBOARD_CAUSE_ERROR);
        }
        Error error = error_of([&] { world.replace(stage, {1, 0, 2}, Bytes(100)); });
        CHECK(error.status == CHUNKBOARD_INVALID && is_at(error, stage, 1, 2));
        CHECK(item<uint16_t>(world, "over_exact", {}, 52) == 1);
    }
    auto world = pool.world(1, database.store("loose"));
    CHECK(throws(CHUNKBOARD_FAILED, "has 6 bytes", [&] { world.chunk("exact", {0, 0, 50}); }));
    CHECK(throws(CHUNKBOARD_FAILED, "item 52 of 50", [&] { world.chunk("over_loose", {10, 0, 0}); }));
    CHECK(throws(CHUNKBOARD_INVALID, "at most 128", [&] { world.replace("loose", {}, Bytes(130)); }));
    auto shorter = world.chunk("loose", {10, 0, 0});
    CHECK(shorter.items<uint16_t>().size() == 50);
}

static void a_world_that_is_destroyed_has_saved_to_its_folder(const Pool &pool) {
    char folder[] = "/tmp/chunkboard-world-XXXXXX";
    CHECK(mkdtemp(folder));
    {
        World world(chunkboard_world_open(pool.get(), 1, folder));
        CHECK(chunkboard_world_set_block(world.get(), 8, 300, 8, chunkboard_block_id("stone")) == CHUNKBOARD_OK);
    }
    CHECK(std::filesystem::file_size(std::string(folder) + "/region/r.0.0.mca") > 8192);
    std::filesystem::remove_all(folder);
}

static void the_builtin_arrays_are_exact(const Pool &pool) {
    auto world = pool.world(1, {"blocks", [](Pos) { return Bytes(100); }});
    CHECK(throws(CHUNKBOARD_FAILED, "declares exactly 196608", [&] { world.chunk("blocks", {}); }));
}

static void items_are_aligned() {
    Pool pool(options("arrays"));
    auto world = pool.world(1);
    auto chunk = world.chunk("mixed", {});
    std::span<const uint8_t> bytes = chunk.items<uint8_t>();
    CHECK(bytes.size() == 20 && bytes[0] == 3 && bytes[16] == 5);
    CHECK(chunk.items<uint64_t>()[1] == 4 && chunk.items<uint16_t>()[9] == 6);
    CHECK(throws(CHUNKBOARD_FAILED, "too many items", [&] { world.chunk("mixed", {0, 0, 50}); }));
}

static void spans_throw_past_their_end() {
    int numbers[] = {1, 2, 3};
    CheckedSpan<int> span(numbers);
    auto is_refused = [](auto body) {
        try {
            body();
        } catch (const std::out_of_range &) {
            return true;
        }
        return false;
    };
    CHECK(span.back() == 3 && span.last(2).front() == 2 && span.subspan(3).empty() && span.first<2>()[1] == 2);
    CHECK(is_refused([&] { span[3]; }) && is_refused([&] { span.first(2)[2]; }) && is_refused([&] { span.first(0).back(); }));
    CHECK(is_refused([&] { span.subspan(4); }) && is_refused([&] { span.subspan(2, 2); }) && is_refused([&] { span.last(4); }));
    static_assert(std::ranges::borrowed_range<CheckedSpan<int>> && std::ranges::view<CheckedSpan<int>>);
}

static void edits_by_function_apply_in_order_and_fail_alone(uint32_t transport) {
    Pool pool(options("arrays", transport));
    auto held = std::make_shared<int>();
    {
        auto world = pool.world(1);
        for (int digit : {1, 2, 3}) {
            world.edit<uint16_t>("exact", {}, [held, digit = std::make_unique<int>(digit)](auto cells) { cells[5] = 10 * cells[5] + *digit; });
        }
        world.edit<uint16_t>("loose", {}, [](auto cells) { return std::vector<uint16_t>(2, cells.size()); });
        CHECK(item<uint16_t>(world, "over_exact", {}, 5) == 123 && item<uint32_t>(world, "loose") == (CELLS << 16 | CELLS));

        world.edit<uint16_t>("exact", {}, [](auto cells) { cells[5] = 0, cells[CELLS] = 0; });
        world.edit<uint16_t>("exact", {}, [](auto cells) { return cells.first(3); });
        std::string messages;
        await(pool, CHUNKBOARD_EVENT_EDIT_FAILED, 2, [&](const Event &event) {
            CHECK(event.failed_stage == std::string_view("exact") && event.cause == CHUNKBOARD_CAUSE_ERROR);
            messages += event.message;
        });
        CHECK(strstr(messages.c_str(), "item 64 of 64") && strstr(messages.c_str(), "has 6 bytes"));
        CHECK(item<uint16_t>(world, "exact", {}, 5) == 123);
        CHECK(throws(CHUNKBOARD_INVALID, "absent", [&] { world.edit<int>("absent", {}, [held](auto) {}); }));
        world.edit<uint16_t>("exact", {1, 0, 0}, [held](auto) { usleep(5000); });
    }
    CHECK(held.use_count() == 1);
}

static void states_are_made_for_each_world_and_worker(uint32_t transport) {
    Noise::made = Buffer::made = 0;
    {
        Pool pool(options("states", transport));
        World worlds[] = {pool.world(1), pool.world(2), pool.world(2, "end")};
        for (int x = 0; x < 30; x++) {
            int64_t expected[] = {100, 200, 203};
            CHECK(item<int64_t>(worlds[x % 3], "noisy", {x, 0, 0}) == expected[x % 3] + x);
        }
        bool is_here = transport != CHUNKBOARD_PROCESSES;
        CHECK(Noise::made == (is_here ? 3 : 0) && Buffer::made <= (is_here ? 2 : 0));
        CHECK(throws(CHUNKBOARD_FAILED, "the void has no noise", [&] { pool.world(1, "void").chunk("noisy", {}); }));
    }
    CHECK(Buffer::alive == 0 && Noise::alive == 0);
}

static void reads_are_listed_at_run_time() {
    Pool pool(options("layers", CHUNKBOARD_PROCESSES));
    auto world = pool.world(1);
    CHECK(item<int>(world, "built") == 1 + 4 + 9 && item<int>(world, "listed") == 1 + 4 + 9);
    CHECK(throws(CHUNKBOARD_FAILED, "among the stage's chunkboard_reads", [&] { world.chunk("merges", {}); }));
}

static void the_purity_check_compares_processes_with_this_one() {
    check_purity(options("registry"), 1, {}, {});
    Error error = error_of([] { check_purity(options("registry", CHUNKBOARD_PROCESSES), 1, {2, 0, 3}, {2, 0, 3}); });
    CHECK(error.status == CHUNKBOARD_FAILED && is_at(error, "stone", 2, 3));
    check_purity(options("states", CHUNKBOARD_PROCESSES), 1, {}, {1, 0, 1}, "end");
    CHECK(throws(CHUNKBOARD_FAILED, "no noise", [] { check_purity(options("states"), 1, {}, {}, "void"); }));
    auto absent = options("registry", CHUNKBOARD_PROCESSES);
    absent.worker_program = "/nowhere/worker";
    CHECK(strstr(error_of([&] { check_purity(absent, 1, {}, {}); }).what(), "/nowhere/worker"));
}

static void what_workers_print_arrives() {
    char path[] = "/tmp/chunkboard-output-XXXXXX";
    int file = mkstemp(path), own = dup(STDOUT_FILENO);
    CHECK(file >= 0 && fcntl(file, F_SETFL, O_APPEND) == 0 && dup2(file, STDOUT_FILENO) >= 0);
    {
        Pool pool(options(path, CHUNKBOARD_PROCESSES));
        auto world = pool.world(1);
        Error error = error_of([&] { world.chunk("crashes", {}); });
        CHECK(error.cause == CHUNKBOARD_CAUSE_CRASH);
        for (int x = 0; x < 5; x++) world.chunk("prints", {x, 0, 0});
    }
    dup2(own, STDOUT_FILENO), close(own), close(file);
    std::string text;
    std::getline(std::ifstream(path), text, '\0');
    unlink(path);
    auto count = [&](const char *words) {
        int found = 0;
        for (size_t at = text.find(words); at != text.npos; at = text.find(words, at + 1)) found++;
        return found;
    };
    CHECK(count("[printf]") == 5 && count("[cout]") == 5 && count("[file]") == 5 && count("[last words]") == 3);
}

static void errors_are_data_and_leave_the_users_words_alone() {
    Pool pool(options("arrays"));
    const char *words = "call chunkboard::worker_main, and do so with reads()";
    auto world = pool.world(1, {"exact", [=](Pos pos) -> std::optional<Bytes> {
        return pos.x == 8 && pos.z == 1 ? throw std::runtime_error(words) : std::nullopt;
    }});
    Error error = error_of([&] { world.chunk("over_exact", {7, 0, 0}); });
    CHECK(strstr(error.what(), words) && is_at(error, "exact", 8, 1));
    auto ticket = world.request("over_exact", {9, 0, 2}, {9, 0, 2}, CHUNKBOARD_SOON);
    await(pool, CHUNKBOARD_EVENT_FAILED, 1, [&](const Event &event) {
        CHECK(strstr(event.message, words) && event.pos.x == 9 && event.failed_pos.x == 8 && event.failed_pos.z == 1);
        CHECK(event.stage == std::string_view("over_exact") && event.failed_stage == std::string_view("exact"));
    });
    CHECK(is_at(error_of([&] { world.chunk("exact", {INT32_MAX, 0, 0}); }), "", INT32_MAX, 0));
    error = error_of([&] { world.chunk("absent", {}); });
    CHECK(!error.pos && error.stage.empty() && error.cause == CHUNKBOARD_CAUSE_NONE);

    auto mute = options("arrays", CHUNKBOARD_PROCESSES);
    mute.worker_program = "/usr/bin/false";
    error = error_of([&] { Pool pool(mute); });
    CHECK(error.status == CHUNKBOARD_REFUSED && strstr(error.what(), "chunkboard_worker_main") && !strstr(error.what(), "::"));
}

int main(int count, char **) {
    chunkboard_worker_main(declare<generator>);
    registry = 17;
    if (count > 1) {
        Pool pool(options("arrays"));
        pool.world(1, {"loose", [](Pos) { return Bytes(100); }}).chunk("unchecked", {});
        return 0;
    }
    for (uint32_t transport : TRANSPORTS) {
        a_world_that_is_destroyed_has_saved_and_calls_nothing_more(transport);
        outputs_of_a_wrong_length_reach_no_reader(transport);
        edits_by_function_apply_in_order_and_fail_alone(transport);
        states_are_made_for_each_world_and_worker(transport);
    }
    a_broken_store_is_cut_off_and_the_loss_is_told();
    a_temporary_world_lasts_as_long_as_its_ticket();
    an_edit_may_hold_the_last_owner_of_its_world();
    {
        Pool builtin({.builtin = true, .memory = 64 << 20});
        a_world_that_is_destroyed_has_saved_to_its_folder(builtin);
        the_builtin_arrays_are_exact(builtin);
    }
    items_are_aligned();
    spans_throw_past_their_end();
    reads_are_listed_at_run_time();
    the_purity_check_compares_processes_with_this_one();
    what_workers_print_arrives();
    errors_are_data_and_leave_the_users_words_alone();
    puts("the C++ safety tests pass");
}
