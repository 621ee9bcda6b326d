#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "backend/config/config_file.hpp"
#include "backend/config/descriptions.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/plan/plan.hpp"

namespace cnocl::test {

inline const std::filesystem::path source_folder = CNOCL_SOURCE_DIR;
inline const std::filesystem::path samples_folder = source_folder / "tests/samples";

struct SampleDevice {
    std::string id;
    std::string expect_family;
    opencl::Description description;
};

/// tests/samples/devices.json, each as device 0.
inline std::vector<SampleDevice> sample_devices() {
    const Document document = Document::read(samples_folder / "devices.json");
    const std::vector<Node>& nodes = document.member(document.root(), "devices")->children;
    std::vector<SampleDevice> samples;
    for (opencl::Description description : parse_descriptions(document)) {
        const Node& node = nodes.at(std::exchange(description.index, 0));
        samples.push_back(
            {document.member(node, "id")->text, document.member(node, "expect_family")->text, description});
    }
    return samples;
}

inline opencl::Description sample_device(std::string_view id) {
    for (const SampleDevice& sample : sample_devices()) {
        if (sample.id == id) return sample.description;
    }
    throw std::invalid_argument{"no such sample"};
}

inline opencl::Description random_device(std::mt19937_64& random, const std::vector<SampleDevice>& samples) {
    opencl::Description device = samples[random() % samples.size()].description;
    device.compute_units = static_cast<std::uint32_t>(1 + random() % 200);
    device.global_mem = 32 * mebibyte + random() % (mebibyte << (random() % 18));
    device.max_alloc = std::max(device.global_mem / (1 + random() % 8), 4 * mebibyte);
    device.local_mem = std::uint64_t{2048} << (random() % 6);
    device.max_work_group_size = 16U << (random() % 7);
    device.nv_compute_capability = random() % 2 == 0 ? 0 : 90;
    return device;
}

inline std::vector<std::uint32_t> intensities(const Plan& plan) {
    std::vector<std::uint32_t> result;
    for (const StreamPlan& stream : plan.streams) result.push_back(stream.settings.intensity);
    return result;
}

/// A config whose `threads` hold this text, which starts on line 1.
inline Config config_with(const std::string& entries) {
    return parse_config({"{\"threads\": [" + entries + "]}", "c.json"});
}

inline Plan plan_with(const opencl::Description& device, std::string_view algo, const std::string& entries) {
    const Algorithm& algorithm = algorithm_named(algo);
    return make_plan(device, algorithm, {entries_for(config_with(entries), device, algorithm)});
}

/// The message of the Error that `action` must throw.
template <typename Action>
std::string refusal(Action action, Status status = Status::bad_input) {
    try {
        static_cast<void>(action());
    } catch (const Error& error) {
        CHECK_MESSAGE(error.status() == status, std::string{error.what()});
        return error.what();
    }
    FAIL_CHECK("nothing was refused");
    return {};
}

inline void check_mentions(const std::string& text, const std::vector<std::string>& parts) {
    for (const std::string& part : parts) CHECK_MESSAGE(text.find(part) != std::string::npos, text, " lacks ", part);
}

inline std::string joined(const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += line + "\n";
    return text;
}

}  // namespace cnocl::test
