#include "backend/engine/stream/kernel_cache.hpp"

#include <algorithm>
#include <utility>

#include "backend/engine/stream/final_hash_test.hpp"

namespace cnocl {
namespace {

constexpr std::size_t most_kept = 8;

}  // namespace

KernelCache::KernelCache(opencl::Device device, SelfTest test)
    : device_{std::move(device)}, context_{device_.handle}, test_{test} {}

std::shared_ptr<Kernels> KernelCache::get(const Algorithm& algorithm, const Settings& settings) {
    const auto found = std::ranges::find_if(kernels_, [&](const auto& one) { return one->serve(algorithm, settings); });
    if (found != kernels_.end()) {
        std::rotate(found, found + 1, kernels_.end());
        return kernels_.back();
    }
    const auto built = is_built_ahead(algorithm, settings)
                           ? ahead_.get()
                           : std::make_shared<Kernels>(context_, device_, algorithm, settings, kernels_);
    if (test_ == SelfTest::on) test_final_hashes(*built, settings);
    if (kernels_.size() == most_kept) kernels_.erase(kernels_.begin());
    return kernels_.emplace_back(built);
}

bool KernelCache::is_built_ahead(const Algorithm& algorithm, const Settings& settings) const {
    return ahead_.valid() && ahead_for_ == std::pair{algorithm, settings};
}

bool KernelCache::build_ahead(const Algorithm& algorithm, const Settings& settings) {
    if (ahead_.valid() && ahead_.wait_for(std::chrono::seconds{0}) != std::future_status::ready) return false;
    const auto serves = [&](const auto& one) { return one->serve(algorithm, settings); };
    if (is_built_ahead(algorithm, settings) || std::ranges::any_of(kernels_, serves)) return true;
    ahead_for_ = {algorithm, settings};
    ahead_ = std::async(std::launch::async, [this, algorithm, settings, earlier = kernels_] {
        return std::make_shared<Kernels>(context_, device_, algorithm, settings, earlier);
    });
    return false;
}

}  // namespace cnocl
