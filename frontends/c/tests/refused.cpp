// Item types that must not compile. Each line has a type of its own, as a compiler reports each type once.
#include <chunkboard.hpp>

template <int> struct Owning {
    std::string name;
};

struct alignas(32) Wide {
    float lanes[8];
};

void misuse(chunkboard::Task task, const chunkboard::Chunk &chunk, const chunkboard::World &world) {
    task.output<Owning<0>>(1);                       // refused
    task.input<Owning<1>>("a");                      // refused
    task.chunk<Owning<2>>();                         // refused
    chunk.items<Owning<3>>();                        // refused
    chunkboard::exactly<Owning<4>>(1);               // refused
    world.replace("a", {}, std::vector<Owning<5>>()); // refused
    world.edit<Owning<6>>("a", {}, [](auto) {});     // refused
    world.edit<int>("a", {}, [](auto) { return std::vector<Owning<7>>(); }); // refused
    task.output<Wide>(1);                            // refused
}
