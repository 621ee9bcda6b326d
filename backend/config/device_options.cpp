#include "backend/config/device_options.hpp"

#include <algorithm>
#include <vector>

#include "backend/gpus/family.hpp"

namespace cnocl {

std::span<const Knob> device_options() {
    // clang-format off
    static const std::vector<Knob>& all = *new std::vector<Knob>{  // Never destroyed: mining may outlast main().
        {.key = "streams", .help = "How many batches the card works on at once.", .least = 1, .most = most_streams},
        {.key = "profile", .help = "The family whose settings to start from, in place of the one recognised.",
         .kind = Knob::Kind::choice, .names = family_names()},
        {.key = "max_memory_mib", .help = "Plan as if only this much of the card's memory could be used.",
         .least = 1, .most = 1U << 24U},
        {.key = "autotune", .help = "Tune while mining. By default: on GPUs that have no tuned or measured settings.",
         .kind = Knob::Kind::flag, .most = 1},
        {.key = "autotune_seconds", .help = "The mining time for tuning one algorithm. Finals that are held up may double it.",
         .least = 3, .most = 1000000},
        {.key = "load_percent", .help = "The share of the time that the card works.", .least = 1, .most = 100},
        {.key = "stop_celsius",
         .help = "Pause when the card's core is this hot. By default 90, or the driver's critical mark if that is lower.",
         .least = 1, .most = 150},
        {.key = "resume_celsius", .help = "Go on when it has cooled to this. By default 10 below stop_celsius.",
         .most = 149},
    };
    // clang-format on
    return all;
}

const Knob* find_device_option(std::string_view key) {
    const auto found = std::ranges::find(device_options(), key, &Knob::key);
    return found == device_options().end() ? nullptr : &*found;
}

Knob on_lost_device() {
    return {.key = "on_lost_device",
            .help = "When a card has been down for two minutes: retry for ever, or exit so that a supervisor notices.",
            .kind = Knob::Kind::choice,
            .names = {"retry", "exit"}};
}

}  // namespace cnocl
