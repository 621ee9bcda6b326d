// The engine's decisions, which need no device.

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "backend/engine/order.hpp"
#include "backend/engine/stream/batch.hpp"
#include "backend/engine/stream/launch_sizer.hpp"

using namespace cnocl;

namespace {

std::vector<std::uint32_t> nonces_of(const Lot& lot) {
    std::vector<std::uint32_t> nonces;
    for (std::uint32_t slot = 0; slot < lot.size(); ++slot) nonces.push_back(lot.nonce_in(slot));
    return nonces;
}

/// Runs `steps` on a made-up device, and returns how long each launch took.
std::vector<double> launches(LaunchSizer& pace, std::uint32_t steps, std::uint32_t hashes, double step_seconds) {
    std::vector<double> seconds;
    while (steps > 0) {
        const std::uint32_t slice = pace.slice(steps, hashes, 0.1);
        REQUIRE(slice >= 1);
        REQUIRE(slice <= steps);
        pace.record(slice, hashes, seconds.emplace_back(slice * step_seconds));
        steps -= slice;
    }
    return seconds;
}

}  // namespace

TEST_CASE("a nonce inserted into any slot of a lot moves the later ones up") {
    const std::vector<std::uint32_t> before{10, 11, 12, 50, UINT32_MAX - 1, UINT32_MAX};
    for (std::uint32_t slot = 0; slot <= before.size(); ++slot) {
        Lot lot{.runs = {{10, 3}, {50, 1}, {UINT32_MAX - 1, 2}}};
        lot.insert(slot, 777);
        std::vector<std::uint32_t> expected = before;
        expected.insert(expected.begin() + slot, 777);
        INFO("slot ", slot);
        CHECK(nonces_of(lot) == expected);
        CHECK(lot.runs.size() <= 5);
    }
}

TEST_CASE("however an order is cut into batches, each nonce is in one, and there is room for a canary") {
    std::mt19937 random{1};
    for (int round = 0; round < 200; ++round) {
        Order order;
        std::uint32_t total = 0;
        for (std::uint64_t ticket = 1; ticket <= 40; ++ticket) {
            const std::uint32_t count = 1 + static_cast<std::uint32_t>(random() % (round % 2 == 0 ? 2 : 50));
            order.pending.push_back({ticket, {total, count}, 0});
            order.unfinished[ticket] = count;
            total += count;
        }

        std::vector<std::uint32_t> hashed;
        while (!order.pending.empty()) {
            const std::uint64_t capacity = 1 + random() % 60;
            const Batch batch{.pieces = order.cut(capacity)};
            REQUIRE(batch.lot().size() <= capacity);
            REQUIRE(batch.lot().runs.size() + 2 <= Lot::most_runs);
            std::ranges::copy(nonces_of(batch.lot()), std::back_inserter(hashed));
            for (const Piece& piece : batch.pieces) order.settle(piece);
        }
        std::vector<std::uint32_t> all(total);
        std::iota(all.begin(), all.end(), 0U);
        REQUIRE(hashed == all);
        REQUIRE(order.unfinished.empty());
    }
}

TEST_CASE("an order counts its ranges from the oldest unfinished one") {
    Order order{.unfinished = {{1, 5}, {2, 5}, {3, 5}}};
    order.settle({2, {5, 5}});
    CHECK(order.unfinished.size() == 3);
    order.settle({1, {0, 5}});
    CHECK(order.unfinished.size() == 1);
}

TEST_CASE("launches stay under the limit from the first on, and soon come near it") {
    for (const double step_seconds : {1e-7, 2e-6, 1e-4, 1e-2}) {
        INFO("a step takes ", step_seconds, " s");
        LaunchSizer pace;
        const std::vector<double> seconds = launches(pace, 524288, 64, step_seconds);
        CHECK(std::ranges::max(seconds) <= 0.1);
        CHECK(static_cast<double>(seconds.size()) <= 6 + 524288 * step_seconds / 0.05);
    }
}

TEST_CASE("a device that slows down has only one long launch") {
    LaunchSizer pace;
    launches(pace, 524288, 64, 1e-6);
    const std::vector<double> seconds = launches(pace, 524288, 64, 1e-5);
    CHECK(std::ranges::count_if(seconds, [](double one) { return one > 0.1; }) == 1);
}

TEST_CASE("a larger batch gets shorter slices before it has been measured") {
    LaunchSizer pace;
    launches(pace, 524288, 64, 1e-6);
    CHECK(std::ranges::max(launches(pace, 524288, 640, 1e-5)) <= 0.1);
}

TEST_CASE("a step that outlasts the limit is still launched, alone") {
    LaunchSizer pace;
    pace.record(4, 64, 4.0);
    CHECK(pace.slice(100, 64, 0.1) == 1);
}
