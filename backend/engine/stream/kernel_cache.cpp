#include "backend/engine/stream/kernel_cache.hpp"

#include <algorithm>
#include <utility>

#include "backend/engine/stream/final_hash_test.hpp"
#include "backend/plan/defines.hpp"

namespace cnocl {
namespace {

/// Shares of one algorithm may use three sets: the plan's, that for a light load, and the plainest.
constexpr std::size_t most_kept = 32;

}  // namespace

KernelCache::KernelCache(opencl::Device device, SelfTest test)
    : device_{std::move(device)}, context_{device_.handle}, test_{test} {}

std::shared_ptr<Kernels> KernelCache::get(const Algorithm& algorithm, const Settings& settings) {
    const auto found = std::ranges::find_if(kernels_, [&](const auto& one) { return one->serve(algorithm, settings); });
    if (found != kernels_.end()) {
        std::rotate(found, found + 1, kernels_.end());
        return kernels_.back();
    }
    std::future<std::shared_ptr<Kernels>> started;
    if (const auto ahead = find_ahead(algorithm, settings); ahead != ahead_.end()) {
        started = std::move(ahead->kernels);
        ahead_.erase(ahead);
    }
    const auto built =
        started.valid() ? started.get() : std::make_shared<Kernels>(context_, device_, algorithm, settings, kernels_);
    if (test_ == SelfTest::on) test_final_hashes(*built, settings);
    if (kernels_.size() == most_kept) kernels_.erase(kernels_.begin());
    return kernels_.emplace_back(built);
}

std::vector<KernelCache::BuildAhead>::iterator KernelCache::find_ahead(const Algorithm& algorithm,
                                                                       const Settings& settings) {
    const opencl::Defines defines = kernel_defines(device_.description, algorithm, settings);
    return std::ranges::find_if(ahead_,
                                [&](const auto& one) { return one.algorithm == algorithm && one.defines == defines; });
}

bool KernelCache::build_ahead(const Algorithm& algorithm, const Settings& settings) {
    if (std::ranges::any_of(kernels_, [&](const auto& one) { return one->serve(algorithm, settings); })) return true;
    if (!ahead_.empty() && ahead_.back().kernels.wait_for(std::chrono::seconds{0}) != std::future_status::ready) {
        return false;
    }
    if (find_ahead(algorithm, settings) != ahead_.end()) return true;
    if (ahead_.size() == most_kept) ahead_.erase(ahead_.begin());
    const auto build = [this, algorithm, settings, earlier = kernels_] {
        return std::make_shared<Kernels>(context_, device_, algorithm, settings, earlier);
    };
    ahead_.push_back(
        {algorithm, kernel_defines(device_.description, algorithm, settings), std::async(std::launch::async, build)});
    return false;
}

}  // namespace cnocl
