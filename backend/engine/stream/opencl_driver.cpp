#include "backend/engine/stream/opencl_driver.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "backend/engine/stream/errors.hpp"
#include "backend/engine/stream/feature_test.hpp"
#include "backend/engine/stream/opencl_stream.hpp"
#include "opencl/runtime/program.hpp"
#include "opencl/runtime/query.hpp"
#include "opencl/runtime/wait.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

/// Drivers put off an allocation until a launch uses it.
constexpr const char* touch_source = "__kernel void touch(__global uint* word, uint value) { *word = value; }";

/// Throws at the first refusal or dropped launch, with `granted` up to date.
void take_memory(const opencl::Device& device, std::uint64_t wanted, std::uint64_t& granted) {
    constexpr std::uint64_t page = 4096;
    const std::uint64_t piece = std::min((wanted / 64 / page + 1) * page, device.description.max_alloc);
    const cl::Context context{device.handle};
    const cl::CommandQueue queue{context, device.handle};
    cl::Kernel touch{opencl::build_program(context, device, touch_source), "touch"};
    for (std::vector<cl::Buffer> held; granted < wanted; granted += piece) {
        touch.setArg(0, held.emplace_back(context, CL_MEM_READ_WRITE, piece));
        const auto value = static_cast<cl_uint>(Clock::now().time_since_epoch().count()) | 1U;
        touch.setArg(1, value);
        cl::Event event;
        queue.enqueueNDRangeKernel(touch, cl::NullRange, 1, 1, nullptr, &event);
        opencl::wait_for(event, std::chrono::seconds{30});
        cl_uint written = 0;
        queue.enqueueReadBuffer(held.back(), CL_TRUE, 0, sizeof written, &written);
        if (written != value) throw Error{Status::no_work, "a launch ended without doing its work"};
    }
}

class OpenclDriver final : public Driver {
public:
    explicit OpenclDriver(opencl::Device device) : device_{std::move(device)} {}

    std::unique_ptr<Stream> open_stream() override { return std::make_unique<OpenclStream>(cache()); }

    Settings without_failing_features(const Algorithm& algorithm, const Settings& settings) override {
        return cnocl::without_failing_features(cache().context(), device(), algorithm, settings);
    }

    bool build_ahead(const Algorithm& algorithm, const Settings& settings) override {
        return cache().build_ahead(algorithm, settings);
    }

    void reset() override { cache_.reset(); }

    // Not every driver tells what is free, so this takes the memory in a context of its own.
    std::uint64_t measure_free_memory(std::uint64_t wanted) override {
        std::uint64_t granted = 0;
        try {
            translating_errors([&] { take_memory(device(), wanted, granted); });
        } catch (const Error& refusal) {
            log::debug("{} granted {} of {} bytes: {}", label(device_.description), granted, wanted, refusal.what());
        }
        return std::min(granted, wanted);
    }

    std::uint64_t reported_free_memory() override { return opencl::free_memory(device()); }

private:
    const opencl::Device& device() {
        if (device_.handle() == nullptr) device_ = opencl::open_device(device_.description);
        return device_;
    }

    KernelCache& cache() { return cache_ ? *cache_ : cache_.emplace(device(), SelfTest::on); }

    opencl::Device device_;
    std::optional<KernelCache> cache_;
};

}  // namespace

std::unique_ptr<Driver> make_opencl_driver(const opencl::Device& device) {
    return std::make_unique<OpenclDriver>(device);
}

}  // namespace cnocl
