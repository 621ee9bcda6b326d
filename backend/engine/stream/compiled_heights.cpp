#include "backend/engine/stream/compiled_heights.hpp"

#include <algorithm>
#include <chrono>

#include "support/log.hpp"

namespace cnocl {
namespace {

/// Enough for eight heights that are in use together, each with its next.
constexpr std::size_t most_heights = 16;

}  // namespace

std::optional<CompiledHeights::Entry> CompiledHeights::find(std::uint64_t height) {
    if (building_.valid() && building_.wait_for(std::chrono::seconds{0}) == std::future_status::ready) {
        entries_.push_back(building_.get());
    }
    const auto found = std::ranges::find(entries_, height, &Entry::height);
    if (found == entries_.end()) {
        if (!building_.valid()) start_build(height);
        return std::nullopt;
    }
    std::rotate(found, found + 1, entries_.end());
    const bool is_next_due = !building_.valid() && !std::exchange(entries_.back().has_built_next, true);
    if (is_next_due && !has(height + 1)) start_build(height + 1);
    return entries_.back();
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
