#include "tests/fuzz/readers.hpp"

#include <stdexcept>

#include "backend/config/config_file.hpp"
#include "backend/config/descriptions.hpp"
#include "backend/config/import/import.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/plan/device_selection.hpp"
#include "backend/plan/resources.hpp"

namespace cnocl {
namespace {

void require(bool condition, const std::string& promise) {
    if (!condition) throw std::logic_error{promise};
}

opencl::Description tahiti() {
    return {.device_name = "Tahiti",
            .compute_units = 32,
            .global_mem = 3013 * mebibyte,
            .max_alloc = 2097 * mebibyte,
            .pci = "0000:03:00.0"};
}

void check_plan(const opencl::Description& given, const Config& config, const std::vector<TunedResult>& tuned) {
    const Algorithm& algorithm = algorithm_named("cn/r");
    std::vector<std::string> notes;
    const opencl::Description device = with_assumptions(given, notes);
    std::uint64_t bytes = 0;
    for (const StreamPlan& stream : make_planner(given, {config, tuned})(algorithm).streams) {
        const Settings& settings = stream.settings;
        require(settings.intensity > 0 && settings.intensity % settings.worksize == 0, "whole work-groups");
        require(!find_misfit(device, algorithm, settings), "work-groups that fit");
        bytes += stream_bytes(algorithm, settings);
    }
    require(bytes <= device.global_mem, "a plan that fits the memory");
}

void check_written(const Config& config) {
    const std::string text = config_text(config);
    try {
        require(config_text(parse_config({text, "written"})) == text, "a written config that reads back the same");
    } catch (const Error& error) {
        require(false, error.what());
    }
}

void read_config(const Document& document) {
    const Config config = parse_config(document);
    ++accepted().configs;
    check_written(config);
    check_plan(tahiti(), config, {});
}

void read_import(const Document& document) {
    const Imported imported = import_config(document, {{"Advanced Micro Devices, Inc.", {tahiti(), std::nullopt}}});
    ++accepted().imports;
    check_written(imported.config);
}

void read_descriptions(const Document& document) {
    const opencl::Description device = parse_descriptions(document).front();
    ++accepted().descriptions;
    check_plan(device, {}, {});
}

void read_all(std::string_view text) {
    for (const auto read : {read_config, read_import, read_descriptions}) {
        try {
            read({text, "input"});
        } catch (const Error& error) {
            const bool placed = std::string_view{error.what()}.starts_with("input");
            require(placed || error.status() != Status::bad_input, std::string{"a file name in: "} + error.what());
        }
    }
    // Whatever the tuned results hold, mining goes on: here not even an Error is allowed.
    std::vector<std::string> warnings;
    const std::vector<TunedResult> tuned = parse_tuned(text, warnings);
    accepted().tuned += tuned.empty() ? 0 : 1;
    check_plan(tahiti(), {}, tuned);
}

}  // namespace
}  // namespace cnocl

Accepted& accepted() {
    static Accepted counts;
    return counts;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    cnocl::read_all({reinterpret_cast<const char*>(data), size});
    return 0;
}
