// chunkboard for C++20: owners for the handles of chunkboard.h, and lambdas for its callbacks.
//
// A failure throws chunkboard::Error. An exception in a stage fails its chunk, and one in a store or an edit
// fails that call. Whatever has no method here takes an object's get() in the C function.
#pragma once

#include <chunkboard.h>

#include <concepts>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <functional>
#include <initializer_list>
#include <iostream>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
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
    // The stage and the chunk that it is about, if any. For a chunk that failed they are those of the task
    // that did, which may lie beneath the one that was asked for.
    std::string stage = chunkboard_error_stage() ? chunkboard_error_stage() : "";
    std::optional<Pos> pos;
    chunkboard_cause cause = chunkboard_error_cause();

    Error() : std::runtime_error(chunkboard_error_message()) {
        if (Pos found; chunkboard_error_pos(&found)) pos = found;
    }
};

// A span that throws std::out_of_range for an item or a part past its end. As a plain std::span, it checks nothing.
template <class T> struct CheckedSpan : std::span<T> {
    using std::span<T>::span;
    CheckedSpan(std::span<T> items) : std::span<T>(items) {}

    T &operator[](size_t at) const {
        if (at >= this->size()) [[unlikely]] past_the_end(at, this->size());
        return this->data()[at];
    }
    T &front() const { return (*this)[0]; }
    T &back() const { return last(1)[0]; }

    using std::span<T>::first, std::span<T>::last, std::span<T>::subspan;
    CheckedSpan first(size_t count) const { return subspan(0, count); }
    CheckedSpan last(size_t count) const { return subspan(this->size() - first(count).size()); }
    CheckedSpan subspan(size_t start, size_t count = std::dynamic_extent) const {
        if (start > this->size()) past_the_end(start, this->size());
        if (count != std::dynamic_extent && count > this->size() - start) past_the_end(start + count - 1, this->size());
        return std::span<T>::subspan(start, count);
    }

  private:
    [[noreturn]] static void past_the_end(size_t at, size_t size) {
        throw std::out_of_range("it asked for item " + std::to_string(at) + " of " + std::to_string(size) + " items");
    }
};

namespace detail {

inline void check(chunkboard_status status) {
    if (status != CHUNKBOARD_OK) throw Error();
}

template <class T> T *check(T *pointer) { return pointer ? pointer : throw Error(); }

template <class T> constexpr size_t item_size() {
    static_assert(std::is_trivially_copyable_v<T>, "items are kept and copied as bytes, so their type must be trivially copyable");
    static_assert(alignof(T) <= 16, "outputs are aligned to 16 bytes, so their items may ask for no more");
    return sizeof(T);
}

template <class T> constexpr size_t bytes_for(size_t count) {
    return count <= SIZE_MAX / item_size<T>() ? count * sizeof(T) : throw std::length_error("it asked for too many items");
}

template <class T, class Bytes> CheckedSpan<T> items(Bytes *data, size_t len) {
    return std::span<T>(static_cast<T *>(data), len / item_size<T>());
}

template <class Range> std::span<const std::byte> bytes_of(const Range &range) {
    size_t item = item_size<std::remove_cvref_t<decltype(*std::data(range))>>();
    return {reinterpret_cast<const std::byte *>(std::data(range)), item * std::size(range)};
}

template <class T> void release(void *pointer) { delete static_cast<T *>(pointer); }

// The library flushes C's streams. These have buffers of their own after sync_with_stdio(false).
inline void flush_in_worker() noexcept {
    if (!chunkboard_is_worker()) return;
    for (auto *buffer : {std::cout.rdbuf(), std::clog.rdbuf()}) {
        if (buffer) buffer->pubsync();
    }
    for (auto *buffer : {std::wcout.rdbuf(), std::wclog.rdbuf()}) {
        if (buffer) buffer->pubsync();
    }
}

// A destructor has no other way to say that edits are lost.
inline void destroy(chunkboard_world *world) {
    if (chunkboard_world_destroy(world) == CHUNKBOARD_OK) return;
    std::fprintf(stderr, "chunkboard: a world was destroyed, and edits are lost: %s\n", chunkboard_error_message());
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
    template <class T> CheckedSpan<const T> input(const char *stage, Pos offset = {}) const {
        size_t len;
        const void *data = chunkboard_task_input(task, stage, offset, &len);
        if (!data) throw std::out_of_range(std::string("it read ") + stage + " where it may not");
        return detail::items<const T>(data, len);
    }

    // Appends so many zeroed items, after the zero bytes that it takes to align them.
    template <class T> CheckedSpan<T> output(size_t count) const {
        auto end = reinterpret_cast<uintptr_t>(chunkboard_task_output(task, 0));
        if (size_t over = end % alignof(T); over > 0 && count > 0) detail::check(chunkboard_task_output(task, alignof(T) - over));
        size_t len = detail::bytes_for<T>(count);
        return detail::items<T>(detail::check(chunkboard_task_output(task, len)), len);
    }

    template <class T> CheckedSpan<T> chunk(Pos offset = {}) const {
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

// A value for each world or each worker, from a Pipeline.
template <class T> struct TaskState {
    chunkboard_state id;
    // The one for this task, which is made if need be. It lasts for the stage's call.
    T &get(Task task) const { return *static_cast<T *>(detail::check(chunkboard_task_state(task.get(), id))); }
};

// What a stage reads: a list in braces, any range of chunkboard_read, or one that is built with add().
class ReadList {
    struct Read {
        std::string stage;
        uint8_t radius, vertical_radius;
    };
    std::vector<Read> reads;

  public:
    ReadList() = default;
    ReadList(Reads list) : ReadList(std::span(list)) {}

    template <std::ranges::input_range Range>
        requires std::same_as<std::ranges::range_value_t<Range>, chunkboard_read>
    ReadList(Range &&range) {
        for (const chunkboard_read &read : range) add(read.stage ? read.stage : "", read.radius, read.vertical_radius);
    }

    ReadList &add(std::string stage, uint8_t radius = 0, uint8_t vertical_radius = 0) {
        reads.push_back({std::move(stage), radius, vertical_radius});
        return *this;
    }

    // For the C functions. The names stay this list's.
    std::vector<chunkboard_read> get() const {
        std::vector<chunkboard_read> list;
        for (const Read &read : reads) list.push_back({read.stage.c_str(), read.radius, read.vertical_radius});
        return list;
    }
};

// The size of a stage whose outputs are all as long.
class ExactSize {
    size_t size;

  public:
    constexpr explicit ExactSize(size_t bytes) : size(bytes) {}
    constexpr size_t bytes() const { return size; }
};

template <class T> constexpr ExactSize exactly(size_t count) { return ExactSize(detail::bytes_for<T>(count)); }

// Each `run` is called with a Task, by several workers at once.
class Pipeline {
    chunkboard_pipeline *pipeline;

    template <class Run> void *own(Run run) const {
        auto *kept = new Run(std::move(run));
        detail::check(chunkboard_pipeline_own(pipeline, kept, detail::release<Run>));
        return kept;
    }

    template <class Run> static chunkboard_status call(chunkboard_task *task, void *run) {
        auto status = detail::guarded([&] { (*static_cast<const Run *>(run))(Task(task)); },
                                      [&](const char *why) { return chunkboard_task_fail(task, why); });
        detail::flush_in_worker();
        return status;
    }

  public:
    explicit Pipeline(chunkboard_pipeline *pipeline) : pipeline(pipeline) {}
    chunkboard_pipeline *get() const { return pipeline; }

    template <class Run> void stage(const char *name, const ReadList &list, size_t max_bytes, Run run) const {
        auto reads = list.get();
        detail::check(chunkboard_pipeline_stage(pipeline, name, reads.data(), reads.size(), max_bytes, call<Run>, own(std::move(run))));
    }

    // A task, load or edit that gives another length fails, for this stage and the patched ones over it.
    template <class Run> void stage(const char *name, const ReadList &list, ExactSize size, Run run) const {
        stage(name, list, size.bytes(), std::move(run));
        detail::check(chunkboard_pipeline_exact(pipeline, name));
    }

    template <class Run> void decoration(const char *name, const ReadList &list, size_t max_writes, Run run) const {
        auto reads = list.get();
        detail::check(chunkboard_pipeline_decoration(pipeline, name, reads.data(), reads.size(), max_writes, call<Run>, own(std::move(run))));
    }

    // It fills in the size of `patching`.
    template <class Run> void patched(const char *name, const ReadList &list, chunkboard_patching patching, Run run) const {
        auto reads = list.get();
        patching.size = sizeof patching;
        detail::check(chunkboard_pipeline_patched(pipeline, name, reads.data(), reads.size(), &patching, call<Run>, own(std::move(run))));
    }

    template <class Run> void feature(uint32_t step, uint16_t index, Run run) const {
        detail::check(chunkboard_pipeline_feature(pipeline, step, index, call<Run>, own(std::move(run))));
    }

    // What `make` returns for a world's seed and context, shared by that world's tasks in one process.
    template <class Make> auto per_world(Make make) const {
        using T = std::remove_cvref_t<std::invoke_result_t<const Make &, int64_t, std::string_view>>;
        auto call = [](int64_t seed, const void *bytes, size_t len, void **value, void *make) {
            std::string_view context(static_cast<const char *>(bytes), len);
            return detail::guarded([&] { *value = new T((*static_cast<const Make *>(make))(seed, context)); }, chunkboard_callback_fail);
        };
        TaskState<const T> state{};
        detail::check(chunkboard_pipeline_per_world(pipeline, call, detail::release<T>, own(std::move(make)), &state.id));
        return state;
    }

    // What `make` returns, for one worker to use and change. What it holds must not change any output.
    template <class Make> auto per_worker(Make make) const {
        using T = std::remove_cvref_t<std::invoke_result_t<const Make &>>;
        auto call = [](void **value, void *make) {
            return detail::guarded([&] { *value = new T((*static_cast<const Make *>(make))()); }, chunkboard_callback_fail);
        };
        TaskState<T> state{};
        detail::check(chunkboard_pipeline_per_worker(pipeline, call, detail::release<T>, own(std::move(make)), &state.id));
        return state;
    }
};

// A function of a Pipeline and the settings, as the `declare` of the options and of chunkboard_worker_main.
template <void (*Declare)(Pipeline, std::string_view)>
chunkboard_status declare(chunkboard_pipeline *pipeline, const char *settings) {
    auto status = detail::guarded([&] { Declare(Pipeline(pipeline), settings); },
                                  [&](const char *why) { return chunkboard_pipeline_fail(pipeline, why); });
    detail::flush_in_worker();
    return status;
}

// Throws if a stage is not pure; see chunkboard_check_purity. It fills in the size of `options`.
inline void check_purity(chunkboard_options options, int64_t seed, Pos from, Pos to, std::string_view context = {}) {
    options.size = sizeof options;
    detail::check(chunkboard_check_purity_with(&options, seed, context.data(), context.size(), from, to));
}

struct Chunk : detail::Owner<chunkboard_chunk, chunkboard_chunk_free> {
    using Owner::Owner;
    // Keeps a ready event's chunk.
    explicit Chunk(const Event &event) : Owner(chunkboard_event_keep(&event)) {}

    template <class T> CheckedSpan<const T> items() const & {
        size_t len;
        const void *data = chunkboard_chunk_data(get(), &len);
        return detail::items<const T>(data, len);
    }
    template <class T> void items() && = delete;
};

struct World;

struct Ticket : detail::Owner<chunkboard_ticket, chunkboard_ticket_free> {
    using Owner::Owner;
    uint64_t id() const { return chunkboard_ticket_id(get()); }
    uint64_t remaining() const { return chunkboard_ticket_remaining(get()); }
    void set_band(chunkboard_band band) const { detail::check(chunkboard_ticket_set_band(get(), band)); }

  private:
    friend World;
    std::shared_ptr<World> temporary;
};

struct Viewer : detail::Owner<chunkboard_viewer, chunkboard_viewer_free> {
    using Owner::Owner;
    uint64_t id() const { return chunkboard_viewer_id(get()); }
    void move_to(Pos pos) { detail::check(chunkboard_viewer_move(get(), pos)); }
    void set_velocity(float x, float y, float z) { detail::check(chunkboard_viewer_set_velocity(get(), x, y, z)); }
    void report_chunks() { detail::check(chunkboard_viewer_report_chunks(get())); }

  private:
    friend World;
    std::shared_ptr<World> temporary;
};

using Horizon = detail::Owner<chunkboard_horizon, chunkboard_horizon_free>;

// Where one stage's outputs are kept. The functions are called on the library's threads, several at once.
struct Store {
    std::string stage;
    // With no value, the chunk is generated.
    std::function<std::optional<std::vector<std::byte>>(Pos)> load;
    // Without it, the store is only read.
    std::function<void(std::span<const chunkboard_unsaved>)> save = nullptr;
    // Whether load is worth calling. It must not block. Without it, load always is.
    std::function<bool(Pos)> has = nullptr;
};

// If it has a store or has been edited by function, its destructor closes it and waits. None of those functions
// is called afterwards, so they may use whatever was declared before the World. See chunkboard_world_destroy.
struct World : detail::Owner<chunkboard_world, detail::destroy> {
    using Owner::Owner;

    // Blocks for one chunk.
    Chunk chunk(const char *stage, Pos pos) const { return Chunk(chunkboard_world_get(get(), stage, pos, 0)); }

    Ticket request(const char *stage, Pos from, Pos to, chunkboard_band band) const & {
        return Ticket(chunkboard_world_request(get(), stage, from, to, band));
    }

    Viewer viewer(const char *stage, Pos pos, uint32_t distance) const & {
        return Viewer(chunkboard_world_viewer(get(), stage, pos, distance));
    }

    // A temporary World lives on in its ticket or viewer.
    Ticket request(const char *stage, Pos from, Pos to, chunkboard_band band) && { return move_into(request(stage, from, to, band)); }
    Viewer viewer(const char *stage, Pos pos, uint32_t distance) && { return move_into(viewer(stage, pos, distance)); }

    template <class Range> void replace(const char *stage, Pos pos, const Range &items) const {
        auto bytes = detail::bytes_of(items);
        detail::check(chunkboard_world_replace(get(), stage, pos, bytes.data(), bytes.size()));
    }

    // Has `change` called later, on one of the library's threads, with the chunk's CheckedSpan<T>. It changes them in
    // place and returns nothing, or returns a container of the new ones.
    template <class T, class Change> void edit(const char *stage, Pos pos, Change change) const {
        auto call = [](void *data, size_t len, [[maybe_unused]] chunkboard_loaded *other, void *user) {
            return detail::guarded([&] {
                auto &change = *static_cast<Change *>(user);
                if constexpr (std::is_void_v<std::invoke_result_t<Change &, CheckedSpan<T>>>) {
                    change(detail::items<T>(data, len));
                } else {
                    auto &&made = change(detail::items<T>(data, len));
                    auto bytes = detail::bytes_of(made);
                    detail::check(chunkboard_loaded_set(other, bytes.data(), bytes.size()));
                }
            }, chunkboard_callback_fail);
        };
        detail::check(chunkboard_world_edit(get(), stage, pos, call, detail::release<Change>, new Change(std::move(change))));
    }

    void forget(Pos from, Pos to) const { detail::check(chunkboard_world_forget(get(), from, to)); }
    void save() const { detail::check(chunkboard_world_save(get())); }

    // Ends its tickets and views, saves it and lets go of its store. Unlike the destructor, it throws if that
    // fails. The pool then goes on trying for as long as this object lives.
    void close() {
        chunkboard_world *world = get();
        if (world) closed = std::move(pointer);
        detail::check(chunkboard_world_end(world));
        closed.reset();
    }

  private:
    decltype(pointer) closed;

    template <class Holder> Holder move_into(Holder holder) {
        holder.temporary = std::make_shared<World>(std::move(*this));
        return holder;
    }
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
            }, chunkboard_callback_fail);
        };
        auto save = [](const chunkboard_unsaved *chunks, size_t count, void *user) {
            return detail::guarded([&] { static_cast<Store *>(user)->save({chunks, count}); }, chunkboard_callback_fail);
        };
        // If it throws, load will say what the store has.
        auto has = [](Pos pos, void *user) {
            try {
                return static_cast<Store *>(user)->has(pos);
            } catch (...) {
                return true;
            }
        };
        auto *kept = new Store(std::move(store));
        chunkboard_store callbacks{sizeof callbacks, kept->stage.c_str(), kept->has ? +has : nullptr, load,
                                   kept->save ? +save : nullptr, detail::release<Store>, kept};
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

template <class T> inline constexpr bool std::ranges::enable_borrowed_range<chunkboard::CheckedSpan<T>> = true;
template <class T> inline constexpr bool std::ranges::enable_view<chunkboard::CheckedSpan<T>> = true;
