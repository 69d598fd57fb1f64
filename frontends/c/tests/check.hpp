#include <chunkboard.hpp>
#include <cstdio>
#include <cstdlib>

#define CHECK(...) \
    ((__VA_ARGS__) ? (void)0 : (fprintf(stderr, "%s:%d: %s (%s)\n", __FILE__, __LINE__, #__VA_ARGS__, chunkboard_error_message()), exit(1)))

template <class Body> bool throws(chunkboard_status status, std::string_view part, Body body) {
    try {
        body();
    } catch (const chunkboard::Error &error) {
        return error.status == status && std::string_view(error.what()).find(part) != part.npos;
    }
    return false;
}
