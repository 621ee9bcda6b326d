#include "backend/engine/stream/feature_test.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "backend/gpus/features.hpp"
#include "backend/plan/defines.hpp"
#include "opencl/runtime/program.hpp"
#include "opencl/runtime/source.hpp"
#include "opencl/runtime/wait.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/per_process.hpp"

namespace cnocl {
namespace {

// As in feature_test.cl.
constexpr std::size_t trial_group = 64;
constexpr std::size_t divisors_per_item = 32;

constexpr std::size_t division_items = (std::size_t{1} << 23U) / divisors_per_item;
constexpr std::size_t items_per_launch = division_items / 8;  // Keeps each launch short on the slowest GPUs.

/// Whether each feature passed, by device and program text.
class TrialVerdicts {
public:
    using Key = std::tuple<cl_device_id, std::string>;

    std::optional<bool> find(const Key& key) {
        const std::scoped_lock lock{mutex_};
        const auto found = passed_.find(key);
        return found == passed_.end() ? std::nullopt : std::optional{found->second};
    }

    void add(const Key& key, bool passed) {
        const std::scoped_lock lock{mutex_};
        passed_.emplace(key, passed);
    }

private:
    std::mutex mutex_;
    std::map<Key, bool> passed_;
};

/// The same for any settings, so that an edit or a candidate does not have it compiled again.
std::string trial_source(const opencl::Description& device, const Algorithm& algorithm, const Feature& feature) {
    opencl::Defines defines = kernel_defines(device, algorithm, {.vendor_paths = true});
    for (const Feature& other : all_features())
        defines[std::string{other.knob().define}] = other.key == feature.key ? "1" : "0";
    return opencl::assemble(opencl::kernel_files(), "feature_test.cl", defines);
}

bool every_item_passes(const cl::Context& context, const opencl::Device& device, const cl::Program& program,
                       std::size_t items, std::chrono::milliseconds patience) {
    std::vector<cl_uint> passed(items);
    const cl::Buffer buffer{context, CL_MEM_COPY_HOST_PTR, items * sizeof(cl_uint), passed.data()};
    cl::Kernel kernel{program, "test_features"};
    kernel.setArg(0, buffer);
    const cl::CommandQueue queue{context, device.handle};
    for (std::size_t first = 0; first < items; first += items_per_launch) {
        const std::size_t count = std::min(items_per_launch, items - first);
        cl::Event launch;
        queue.enqueueNDRangeKernel(kernel, first, count, trial_group, nullptr, &launch);
        opencl::wait_for(launch, patience);
        queue.enqueueReadBuffer(buffer, CL_TRUE, first * sizeof(cl_uint), count * sizeof(cl_uint), &passed[first]);
        if (std::count(&passed[first], &passed[first] + count, 1U) != static_cast<std::ptrdiff_t>(count)) return false;
    }
    return true;
}

bool passes_trial(const cl::Context& context, const opencl::Device& device, const Algorithm& algorithm,
                  const Settings& settings, const Feature& feature) {
    auto& verdicts = per_process<TrialVerdicts>([](const TrialVerdicts*) { return new TrialVerdicts; });
    const std::string source = trial_source(device.description, algorithm, feature);
    const TrialVerdicts::Key key{device.handle(), source};
    if (const std::optional<bool> known = verdicts.find(key)) return *known;

    std::string fault;
    try {
        const cl::Program program =
            opencl::build_program(context, device, source, kernel_options(device.description, algorithm));
        const std::size_t items = feature.key == "short_division" ? division_items : 4 * trial_group;
        if (!every_item_passes(context, device, program, items, std::chrono::milliseconds{settings.deadline_ms})) {
            fault = "it is not exact on this device";
        }
    } catch (const Error& error) {
        if (error.status() != Status::build_failed) throw;
        log::debug("{}", error.what());
        fault = "this driver cannot compile it";
    }
    if (!fault.empty()) {
        log::warning("{}: going on without the feature {}, which may be a little slower: {}", label(device.description),
                     feature.key, fault);
    }
    verdicts.add(key, fault.empty());
    return fault.empty();
}

}  // namespace

Settings without_failing_features(const cl::Context& context, const opencl::Device& device, const Algorithm& algorithm,
                                  Settings settings) {
    for (const Feature& feature : all_features()) {
        const bool in_doubt =
            uses_feature(device.description, algorithm, settings, feature) && feature.needs_trial(device.description);
        if (in_doubt && !passes_trial(context, device, algorithm, settings, feature)) {
            feature.knob().access.set(settings, 0);
        }
    }
    return settings;
}

}  // namespace cnocl
