#include "backend/config/xmrig/timings.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "backend/core/algorithm.hpp"

namespace cnocl {
namespace {

/// An algorithm that the fork times, and whether its own backends have it once cnocl is set up.
struct TimedAlgorithm {
    const char* name;
    bool on_cpu = true;
    bool on_opencl = false;
};

constexpr auto timed_algorithms = std::to_array<TimedAlgorithm>({
    {"cn/r"},
    {"cn-lite/1"},
    {"cn-pico"},
    {"cn/ccx"},
    {"cn/gpu"},
    {"cn-heavy/xhv"},
    {"argon2/chukwav2"},
    {"ghostrider"},
    {"flex"},
    {"panthera"},
    {"kawpow", false, true},
    {"rx/0", true, true},
    {"rx/graft", true, true},
    {"rx/arq", true, true},
});

/// 0 if it is missing, and -1 where nothing could mine. The fork saves a KawPow rate that it timed as "kawpow1".
double rate_of(const JsonEditor& editor, const std::string& name) {
    const Node* const rate = editor.find({"algo-perf", name});
    if (rate == nullptr && name == "kawpow") return rate_of(editor, "kawpow1");
    return rate != nullptr && rate->kind == Node::Kind::number ? std::strtod(rate->text.c_str(), nullptr) : 0;
}

bool has_cards(const JsonEditor& editor, const char* name) {
    const Node* const list = editor.find({"cuda", name});
    return list != nullptr && list->kind == Node::Kind::list;
}

}  // namespace

bool has_failed_timing(const JsonEditor& editor) {
    return std::ranges::any_of(timed_algorithms, [&](const TimedAlgorithm& each) {
        return has_cards(editor, each.name) && rate_of(editor, each.name) < 0;
    });
}

bool remove_timings(RecordedEdit& config, bool recorded) {
    std::vector<Node> timings = config.editor.members_of("algo-perf");
    std::erase_if(timings, [](const Node& timing) { return find_algorithm(timing.key) == nullptr; });
    for (const Node& timing : timings) {
        const MemberPath path{"algo-perf", timing.written_key};
        if (recorded) {
            config.change(path, std::nullopt);
        } else {
            config.editor.remove(path);
        }
    }
    return !timings.empty();
}

bool skip_timings(RecordedEdit& config) {
    bool changed = false;
    for (const TimedAlgorithm& each : timed_algorithms) {
        if (rate_of(config.editor, each.name) != 0) continue;
        config.make_section("algo-perf");
        // Undoing removes all CryptoNight rates anyway, and the record must keep those from before cnocl.
        if (find_algorithm(each.name) != nullptr) {
            config.editor.set({"algo-perf", each.name}, "-1");
        } else {
            config.change({"algo-perf", each.name}, "-1");
        }
        changed = true;
    }
    return changed;
}

Timings timings_ahead(const RecordedEdit& config) {
    const JsonEditor& editor = config.editor;
    const bool times_all = is_flag(editor.find({"", "rebench-algo"}), "true");
    const auto is_missing = [&](const TimedAlgorithm& each) { return rate_of(editor, each.name) == 0; };
    if (!times_all && std::ranges::none_of(timed_algorithms, is_missing)) return {};

    const auto count =
        static_cast<std::uint64_t>(std::ranges::count_if(timed_algorithms, [&](const TimedAlgorithm& each) {
            const auto has_it = [&](const char* backend) {
                return config.is_turned_on(backend) && !is_flag(editor.find({backend, each.name}), "false");
            };
            const bool is_mined =
                has_cards(editor, each.name) || (each.on_cpu && has_it("cpu")) || (each.on_opencl && has_it("opencl"));
            return is_mined && (times_all || rate_of(editor, each.name) <= 0);
        }));
    const Node* const seconds = editor.find({"", "bench-algo-time"});
    return {count, count * (seconds != nullptr ? seconds->whole_number() : std::nullopt).value_or(20),
            times_all || is_flag(editor.find({"", "autosave"}), "false")};
}

}  // namespace cnocl
