// An XMRig plugin that hashes nothing. It calls the first nonces of each batch winners, and with one block it finds
// none.

#include <cstddef>
#include <cstdint>

namespace {

constexpr std::uint32_t blocks_property = 5;
constexpr std::uint32_t winners = 4;

std::int32_t blocks = 0;
std::int32_t threads = 0;

}  // namespace

extern "C" {

void init() {}

void* alloc(std::uint32_t /*device*/, std::int32_t /*bfactor*/, std::int32_t /*bsleep*/) {
    return &blocks;
}

void release(void* /*context*/) {}

const char* lastError(void* /*context*/) {
    return nullptr;
}

const char* deviceName(void* /*context*/) {
    return "no device";
}

std::int32_t deviceInt(void* /*context*/, std::uint32_t property) {
    return property == blocks_property ? blocks : threads;
}

bool deviceInfo(void* /*context*/, std::int32_t given_blocks, std::int32_t given_threads, std::uint32_t /*algorithm*/,
                std::int32_t /*dataset*/) {
    blocks = given_blocks;
    threads = given_threads;
    return true;
}

bool deviceInit(void* /*context*/) {
    return true;
}

bool setJob(void* /*context*/, const void* /*blob*/, std::size_t /*bytes*/, std::uint32_t /*algorithm*/) {
    return true;
}

bool cnHash(void* /*context*/, std::uint32_t first, std::uint64_t /*height*/, std::uint64_t /*target*/,
            std::uint32_t* count, std::uint32_t* nonces) {
    *count = blocks == 1 ? 0 : winners;
    for (std::uint32_t i = 0; i < *count; ++i) nonces[i] = first + i;
    return true;
}
}
