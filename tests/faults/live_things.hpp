#pragma once

#include <doctest/doctest.h>
#include <malloc.h>

#include <map>
#include <string>

#include "tests/faults/layer/layer.hpp"
#include "tests/support/scratch.hpp"

/// What this process holds now, for tests that look for leaks.
namespace cnocl::test {

/// The counts of threads and, as the fault layer sees them, of OpenCL's objects.
inline std::map<std::string, long> live_things() {
    std::map<std::string, long> counts{{"threads", std::ssize(files_in("/proc/self/task"))}};
    for (const char* const kind : {"contexts", "queues", "programs", "kernels", "buffers", "events"}) {
        counts[kind] = fault_layer_count(kind);
    }
    return counts;
}

inline void check_no_growth(const std::map<std::string, long>& before, long slack) {
    for (const auto& now : live_things()) CHECK_MESSAGE(now.second <= before.at(now.first) + slack, now.first);
}

/// In use on the heap, the driver's included.
inline long heap_kibibytes() {
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<long>((heap.uordblks + heap.hblkhd) >> 10);
}

}  // namespace cnocl::test
