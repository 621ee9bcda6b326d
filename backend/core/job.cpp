#include "backend/core/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "backend/core/words.hpp"
#include "support/error.hpp"

namespace cnocl {
namespace {

static_assert(nonce_offset + sizeof(std::uint32_t) == shortest_scan_blob);

void check_length(std::size_t bytes) {
    if (bytes > longest_blob) {
        throw Error{Status::bad_input,
                    fmt::format("the blob is too long: {} bytes, and at most {} fit", bytes, longest_blob)};
    }
}

}  // namespace

Job Job::with_nonce(std::uint32_t nonce) const {
    check_scannable(*this);
    Job result = *this;
    store(&result.blob[nonce_offset], nonce);
    return result;
}

std::uint32_t Job::nonce() const {
    return blob.size() < shortest_scan_blob ? 0 : load<std::uint32_t>(&blob[nonce_offset]);
}

Range Range::take_front(std::uint64_t most) {
    const Range front{first, std::min(count, most)};
    first += static_cast<std::uint32_t>(front.count);
    count -= front.count;
    return front;
}

Job sample_job(const Algorithm& algorithm) {
    Job job{algorithm, Bytes(76), 1806260};
    std::iota(job.blob.begin(), job.blob.end(), std::uint8_t{1});
    return job;
}

void check_hashable(const Job& job) {
    check_length(job.blob.size());
    if (job.algorithm.base == Base::v1 && job.blob.size() < shortest_scan_blob) {
        throw Error{Status::bad_input, fmt::format("the blob is too short: {} bytes, and {} needs at least {}",
                                                   job.blob.size(), job.algorithm.name, shortest_scan_blob)};
    }
}

void check_scannable(const Job& job) {
    check_hashable(job);
    if (job.blob.size() < shortest_scan_blob) {
        throw Error{Status::bad_input,
                    fmt::format("the blob is too short to hold a nonce: {} bytes, and a scan needs at least {}",
                                job.blob.size(), shortest_scan_blob)};
    }
}

void check_range(Range range) {
    const std::uint64_t left = (std::uint64_t{1} << 32) - range.first;
    if (range.count > left) {
        throw Error{Status::bad_input,
                    fmt::format("{} nonces from {} on run past the last nonce, 4294967295; the count can be at most {}",
                                range.count, range.first, left)};
    }
}

Bytes copy_blob(const void* blob, std::size_t bytes) {
    check_length(bytes);
    if (blob == nullptr && bytes != 0) throw Error{Status::bad_input, "the blob is a null pointer"};
    const auto* const first = static_cast<const std::uint8_t*>(blob);
    return {first, first + bytes};
}

bool meets(const Hash& hash, std::uint64_t target) {
    return load<std::uint64_t>(&hash[24]) < target;
}

std::uint64_t target_for(std::uint64_t difficulty) {
    if (difficulty == 0) throw Error{Status::bad_input, "the difficulty must be at least 1"};
    return std::numeric_limits<std::uint64_t>::max() / difficulty;
}

}  // namespace cnocl
