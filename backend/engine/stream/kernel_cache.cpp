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
    const auto built = std::make_shared<Kernels>(context_, device_, algorithm, settings, kernels_);
    if (test_ == SelfTest::on) test_final_hashes(*built, settings);
    if (kernels_.size() == most_kept) kernels_.erase(kernels_.begin());
    return kernels_.emplace_back(built);
}

}  // namespace cnocl
