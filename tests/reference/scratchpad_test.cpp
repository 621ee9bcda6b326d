#include <doctest/doctest.h>

#include <algorithm>
#include <deque>
#include <future>
#include <utility>
#include <vector>

#include "backend/reference/hash.hpp"
#include "backend/reference/scratchpad_lease.hpp"

namespace cnocl::reference {
namespace {

constexpr std::size_t more_than_kept = 3 * ScratchpadLease::most_kept;

TEST_CASE("a scratchpad holds any algorithm's") {
    for (const Algorithm& algorithm : algorithms()) CHECK(algorithm.scratchpad_bytes <= ScratchpadLease::bytes);
}

TEST_CASE("after a burst of hashes a few scratchpads are kept for the next, and the rest are freed") {
    // Fresh pages are zeros, so only a scratchpad that was kept still has its mark.
    const auto marked_in_a_burst = [] {
        const std::deque<ScratchpadLease> leases(more_than_kept);
        std::size_t marked = 0;
        for (const ScratchpadLease& lease : leases) marked += std::exchange(lease.first(1)[0], 1) == 1 ? 1 : 0;
        return marked;
    };
    marked_in_a_burst();
    CHECK(marked_in_a_burst() == ScratchpadLease::most_kept);
}

TEST_CASE("many short-lived threads, with different algorithms, get the hashes that one thread gets") {
    std::vector<Job> jobs;
    for (const Algorithm& algorithm : algorithms()) jobs.push_back(sample_job(algorithm.shrunken(16384, 300)));
    const auto hash_all = [](const std::vector<Job>& some) {
        std::vector<Hash> hashes(some.size());
        std::ranges::transform(some, hashes.begin(), hash);
        return hashes;
    };
    std::vector<Hash> expected = hash_all(jobs);

    std::vector<std::future<bool>> threads;
    for (std::size_t i = 0; i < more_than_kept; ++i) {
        threads.push_back(std::async(std::launch::async, [=] { return hash_all(jobs) == expected; }));
        std::rotate(jobs.begin(), jobs.begin() + 1, jobs.end());
        std::rotate(expected.begin(), expected.begin() + 1, expected.end());
    }
    for (std::future<bool>& agrees : threads) CHECK(agrees.get());
}

}  // namespace
}  // namespace cnocl::reference
