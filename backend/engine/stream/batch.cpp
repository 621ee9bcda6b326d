#include "backend/engine/stream/batch.hpp"

#include <algorithm>
#include <chrono>

namespace cnocl {

std::uint32_t Batch::size() const {
    std::uint64_t count = 0;
    for (const Part& part : parts) count += part.range.count;
    return static_cast<std::uint32_t>(count);
}

Batch::Place Batch::at(std::uint32_t slot) const {
    std::size_t i = 0;
    for (; slot >= parts.at(i).range.count; ++i) slot -= static_cast<std::uint32_t>(parts[i].range.count);
    return {parts[i], parts[i].range.first + slot};
}

Job Batch::job_at(std::uint32_t slot) const {
    const auto [part, nonce] = at(slot);
    if (part.list) return {job->algorithm, part.list->blobs.at(nonce), job->height};
    return job->blob.size() >= shortest_scan_blob ? job->with_nonce(nonce) : *job;
}

bool Batch::has_own_blobs() const {
    return std::ranges::any_of(parts, [](const Part& part) { return part.list != nullptr; });
}

Batch::Part Batch::canary_like(std::uint32_t slot) const {
    const auto [part, nonce] = at(slot);
    return {.range = {nonce, 1}, .target = 0, .list = part.list};  // No hash meets target 0.
}

void Batch::insert_canary(std::uint32_t slot, const Part& known, const Hash& hash) {
    std::promise<Hash> expected;
    expected.set_value(hash);
    canary = {slot, expected.get_future()};

    auto part = parts.begin();
    for (; part != parts.end() && slot >= part->range.count; ++part) {
        slot -= static_cast<std::uint32_t>(part->range.count);
    }
    if (slot > 0) {
        Part front = *part;
        front.range = part->range.take_front(slot);
        part = parts.insert(part, front) + 1;
    }
    parts.insert(part, known);
}

bool Batch::checks_are_ready() const {
    return std::ranges::all_of(audits, [](const Check& audit) {
        return audit.expected.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
    });
}

}  // namespace cnocl
