// chunkboard for C++20: owners for the handles of chunkboard.h, and lambdas for its callbacks.
//
// A failure throws chunkboard::Error. An exception in a stage fails its chunk, and one in a store fails
// that call. Whatever has no method here takes an object's get() in the C function.
#pragma once

#include <chunkboard.h>

#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace chunkboard {

using Event = chunkboard_event;
using Pos = chunkboard_pos;
using Write = chunkboard_write;
using Reads = std::initializer_list<chunkboard_read>;

// This thread's last failure.
struct Error : std::runtime_error {
    chunkboard_status status = chunkboard_error_code();
    Error() : std::runtime_error(chunkboard_error_message()) {}
};

namespace detail {

inline void check(chunkboard_status status) {
    if (status != CHUNKBOARD_OK) throw Error();
}

template <class T> T *check(T *pointer) { return pointer ? pointer : throw Error(); }

template <class T, class Bytes> std::span<T> items(Bytes *data, size_t len) {
    return {static_cast<T *>(data), len / sizeof(T)};
}

// No exception may cross the library.
template <class Body, class Fail> chunkboard_status guarded(Body body, Fail fail) noexcept {
    try {
        body();
        return CHUNKBOARD_OK;
    } catch (const std::exception &error) {
        return fail(error.what());
    } catch (...) {
        return fail("it threw something that is no std::exception");
    }
}

// Calls a C function that calls back on this thread, and throws what the callback did first.
template <class Item, class Each, class Call> void each(Each &body, Call call) {
    std::pair<Each &, std::exception_ptr> state(body, nullptr);
    auto callback = [](const Item *item, void *user) {
        auto &[body, thrown] = *static_cast<decltype(state) *>(user);
        try {
            body(*item);
        } catch (...) {
            if (!thrown) thrown = std::current_exception();
        }
    };
    chunkboard_status status = call(callback, &state);
    if (state.second) std::rethrow_exception(state.second);
    check(status);
}

template <class T, auto Free> class Owner {
    struct Deleter {
        void operator()(T *pointer) const { Free(pointer); }
    };

  protected:
    std::unique_ptr<T, Deleter> pointer;

  public:
    explicit Owner(T *pointer) : pointer(check(pointer)) {}
    T *get() const { return pointer.get(); }
};

} // namespace detail

// A task's generator, which lasts for the stage's call.
struct Rng {
    chunkboard_rng *pointer;
    int32_t next_int(int32_t bound) const { return chunkboard_rng_int(pointer, bound); }
    int64_t next_long() const { return chunkboard_rng_long(pointer); }
    float next_float() const { return chunkboard_rng_float(pointer); }
    double next_double() const { return chunkboard_rng_double(pointer); }
    bool next_bool() const { return chunkboard_rng_bool(pointer); }
};

class Task {
    chunkboard_task *task;

  public:
    explicit Task(chunkboard_task *task) : task(task) {}
    chunkboard_task *get() const { return task; }
    Pos pos() const { return chunkboard_task_pos(task); }
    int64_t seed() const { return chunkboard_task_seed(task); }
    int step() const { return chunkboard_task_step(task); }
    void checkpoint() const { detail::check(chunkboard_task_checkpoint(task)); }

    std::string_view context() const {
        size_t len;
        auto *data = static_cast<const char *>(chunkboard_task_context(task, &len));
        return {data, len};
    }

    // It throws outside the pipeline's bounds, where the C function gives NULL.
    template <class T> std::span<const T> input(const char *stage, Pos offset = {}) const {
        size_t len;
        const void *data = chunkboard_task_input(task, stage, offset, &len);
        if (!data) throw std::out_of_range(std::string("it read ") + stage + " where it may not");
        return detail::items<const T>(data, len);
    }

    // Appends so many zeroed items.
    template <class T> std::span<T> output(size_t count) const {
        return detail::items<T>(detail::check(chunkboard_task_output(task, count * sizeof(T))), count * sizeof(T));
    }

    template <class T> std::span<T> chunk(Pos offset = {}) const {
        size_t len;
        void *data = detail::check(chunkboard_task_chunk(task, offset, &len));
        return detail::items<T>(data, len);
    }

    Rng feature_rng(uint32_t index, uint32_t kind = CHUNKBOARD_CHACHA8) const {
        return {detail::check(chunkboard_task_feature_rng(task, kind, index))};
    }

    void write(int32_t x, int32_t y, int32_t z, uint32_t value, uint16_t condition = 0) const {
        detail::check(chunkboard_task_write(task, x, y, z, value, condition));
    }

    template <class Apply> void merge(const char *lists, Apply apply) const {
        detail::each<Write>(apply, [&](auto callback, void *user) { return chunkboard_task_merge(task, lists, callback, user); });
    }
};

// Each `run` is called with a Task, by several workers at once.
class Pipeline {
    chunkboard_pipeline *pipeline;

    template <class Run> void *own(Run run) const {
        auto *kept = new Run(std::move(run));
        detail::check(chunkboard_pipeline_own(pipeline, kept, [](void *it) { delete static_cast<Run *>(it); }));
        return kept;
    }

    template <class Run> static chunkboard_status call(chunkboard_task *task, void *run) {
        return detail::guarded([&] { (*static_cast<const Run *>(run))(Task(task)); },
                               [&](const char *why) { return chunkboard_task_fail(task, why); });
    }

  public:
    explicit Pipeline(chunkboard_pipeline *pipeline) : pipeline(pipeline) {}
    chunkboard_pipeline *get() const { return pipeline; }

    template <class Run> void stage(const char *name, Reads reads, size_t max_bytes, Run run) const {
        detail::check(chunkboard_pipeline_stage(pipeline, name, reads.begin(), reads.size(), max_bytes, call<Run>, own(std::move(run))));
    }

    template <class Run> void decoration(const char *name, Reads reads, size_t max_writes, Run run) const {
        detail::check(chunkboard_pipeline_decoration(pipeline, name, reads.begin(), reads.size(), max_writes, call<Run>, own(std::move(run))));
    }

    // It fills in the size of `patching`.
    template <class Run> void patched(const char *name, Reads reads, chunkboard_patching patching, Run run) const {
        patching.size = sizeof patching;
        detail::check(chunkboard_pipeline_patched(pipeline, name, reads.begin(), reads.size(), &patching, call<Run>, own(std::move(run))));
    }

    template <class Run> void feature(uint32_t step, uint16_t index, Run run) const {
        detail::check(chunkboard_pipeline_feature(pipeline, step, index, call<Run>, own(std::move(run))));
    }
};

// A function of a Pipeline and the settings, as the `declare` of the options and of chunkboard_worker_main.
template <void (*Declare)(Pipeline, std::string_view)>
chunkboard_status declare(chunkboard_pipeline *pipeline, const char *settings) {
    return detail::guarded([&] { Declare(Pipeline(pipeline), settings); },
                           [&](const char *why) { return chunkboard_pipeline_fail(pipeline, why); });
}

struct Chunk : detail::Owner<chunkboard_chunk, chunkboard_chunk_free> {
    using Owner::Owner;
    // Keeps a ready event's chunk.
    explicit Chunk(const Event &event) : Owner(chunkboard_event_keep(&event)) {}

    template <class T> std::span<const T> items() const & {
        size_t len;
        const void *data = chunkboard_chunk_data(get(), &len);
        return detail::items<const T>(data, len);
    }
    template <class T> void items() && = delete;
};

struct Ticket : detail::Owner<chunkboard_ticket, chunkboard_ticket_free> {
    using Owner::Owner;
    uint64_t id() const { return chunkboard_ticket_id(get()); }
    uint64_t remaining() const { return chunkboard_ticket_remaining(get()); }
    void set_band(chunkboard_band band) const { detail::check(chunkboard_ticket_set_band(get(), band)); }
};

struct Viewer : detail::Owner<chunkboard_viewer, chunkboard_viewer_free> {
    using Owner::Owner;
    uint64_t id() const { return chunkboard_viewer_id(get()); }
    void move_to(Pos pos) { detail::check(chunkboard_viewer_move(get(), pos)); }
    void set_velocity(float x, float y, float z) { detail::check(chunkboard_viewer_set_velocity(get(), x, y, z)); }
    void report_chunks() { detail::check(chunkboard_viewer_report_chunks(get())); }
};

using Horizon = detail::Owner<chunkboard_horizon, chunkboard_horizon_free>;

// Where one stage's outputs are kept. The functions are called on the library's threads, several at once.
struct Store {
    std::string stage;
    // With no value, the chunk is generated.
    std::function<std::optional<std::vector<std::byte>>(Pos)> load;
    // Without it, the store is only read.
    std::function<void(std::span<const chunkboard_unsaved>)> save = nullptr;
};

struct World : detail::Owner<chunkboard_world, chunkboard_world_free> {
    using Owner::Owner;

    // Blocks for one chunk.
    Chunk chunk(const char *stage, Pos pos) const { return Chunk(chunkboard_world_get(get(), stage, pos, 0)); }

    Ticket request(const char *stage, Pos from, Pos to, chunkboard_band band) const {
        return Ticket(chunkboard_world_request(get(), stage, from, to, band));
    }

    Viewer viewer(const char *stage, Pos pos, uint32_t distance) const {
        return Viewer(chunkboard_world_viewer(get(), stage, pos, distance));
    }

    template <class Items> void replace(const char *stage, Pos pos, const Items &items) const {
        detail::check(chunkboard_world_replace(get(), stage, pos, std::data(items), std::span(items).size_bytes()));
    }

    void forget(Pos from, Pos to) const { detail::check(chunkboard_world_forget(get(), from, to)); }
    void save() const { detail::check(chunkboard_world_save(get())); }
    // Saves it and lets go of its store. Unlike the destructor, it waits, and says if that fails.
    void close() { detail::check(chunkboard_world_close(pointer.release())); }
};

struct Pool : detail::Owner<chunkboard_pool, chunkboard_pool_stop> {
    // It fills in the size of `options`.
    explicit Pool(chunkboard_options options) : Owner((options.size = sizeof options, chunkboard_pool_start(&options))) {}

    World world(int64_t seed, std::string_view context = {}, const chunkboard_store *store = nullptr) const {
        chunkboard_world_options options{sizeof options, seed, nullptr, context.data(), context.size(), store};
        return World(chunkboard_world_open_with(get(), &options));
    }

    World world(int64_t seed, Store store, std::string_view context = {}) const {
        auto load = [](Pos pos, chunkboard_loaded *loaded, void *user) {
            return detail::guarded([&] {
                if (auto bytes = static_cast<Store *>(user)->load(pos)) detail::check(chunkboard_loaded_set(loaded, bytes->data(), bytes->size()));
            }, chunkboard_store_fail);
        };
        auto save = [](const chunkboard_unsaved *chunks, size_t count, void *user) {
            return detail::guarded([&] { static_cast<Store *>(user)->save({chunks, count}); }, chunkboard_store_fail);
        };
        auto *kept = new Store(std::move(store));
        chunkboard_store callbacks{sizeof callbacks, kept->stage.c_str(), nullptr, load, kept->save ? +save : nullptr,
                                   [](void *it) { delete static_cast<Store *>(it); }, kept};
        return world(seed, context, &callbacks);
    }

    // If `handle` throws, the drain goes on, and this then throws the first exception.
    template <class Handle> void drain(Handle handle, uint32_t budget_us = 0, size_t max_events = 0) const {
        detail::each<Event>(handle, [&](auto callback, void *user) { return chunkboard_pool_drain(get(), budget_us, max_events, callback, user); });
    }

    // Whether there may be something to drain before the time is up.
    bool wait(uint32_t timeout_ms) const { return chunkboard_pool_wait(get(), timeout_ms) == CHUNKBOARD_OK; }

    // As JSON.
    std::string stats() const { return detail::Owner<char, chunkboard_text_free>(chunkboard_pool_stats(get())).get(); }

    // Saves and stops. Unlike the destructor, it says if an edit is lost.
    void stop() { detail::check(chunkboard_pool_stop(pointer.release())); }
};

} // namespace chunkboard
