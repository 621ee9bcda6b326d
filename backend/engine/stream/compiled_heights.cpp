#include "backend/engine/stream/compiled_heights.hpp"

#include <algorithm>
#include <chrono>

#include "support/log.hpp"

namespace cnocl {
namespace {

/// Enough for two workers at different heights, each with its next.
constexpr std::size_t most_heights = 4;

}  // namespace

std::optional<CompiledHeights::Entry> CompiledHeights::find(std::uint64_t height) {
    if (building_.valid() && building_.wait_for(std::chrono::seconds{0}) == std::future_status::ready) {
        entries_.push_back(building_.get());
    }
    std::optional<Entry> found;
    if (has(height)) found = *std::ranges::find(entries_, height, &Entry::height);
    const std::uint64_t wanted = found ? height + 1 : height;
    if (!building_.valid() && !has(wanted)) start_build(wanted);
    return found;
}

void CompiledHeights::build(std::uint64_t height) {
    if (has(height)) return;
    make_room().clear();
    entries_.push_back({height, compile_(height)});
}

bool CompiledHeights::has(std::uint64_t height) const {
    return std::ranges::count(entries_, height, &Entry::height) > 0;
}

std::deque<CompiledHeights::Entry> CompiledHeights::make_room() {
    std::deque<Entry> oldest;
    for (; entries_.size() >= most_heights; entries_.pop_front()) oldest.push_back(std::move(entries_.front()));
    return oldest;
}

void CompiledHeights::start_build(std::uint64_t height) {
    // Releasing a program can wait for the device, so the oldest one is released in the background too.
    building_ = std::async(std::launch::async, [this, height, oldest = make_room()]() mutable {
        oldest.clear();
        try {
            return Entry{height, compile_(height)};
        } catch (const std::exception& error) {
            log::warning("{}: cn/r height {} stays interpreted, which is slower: {}", label_, height, error.what());
            return Entry{height, std::nullopt};
        }
    });
}

}  // namespace cnocl
