#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "backend/config/device_options.hpp"
#include "backend/config/json.hpp"
#include "backend/core/algorithm.hpp"
#include "backend/core/knob_values.hpp"
#include "opencl/runtime/description.hpp"

/// The tuner's winners, kept in a versioned JSON file that can be copied between rigs.
namespace cnocl {

/// A kind of card and an algorithm. It holds nothing that a system update changes.
struct TunedKey {
    std::string chip;
    std::uint32_t compute_units = 0;
    std::uint64_t memory_mib = 0;
    std::string algo;

    /// Drivers hold back different amounts of memory, so that need only agree within an eighth.
    [[nodiscard]] bool matches(const TunedKey& other) const;
};

[[nodiscard]] TunedKey tuned_key(const opencl::Description& device, const Algorithm& algorithm);

/// The limits and pinned values that a result was found under, such as "max_memory_mib 2048". It serves only cards that
/// have them all.
using Conditions = std::set<std::string>;

/// How a result has done against the settings that the card would have without it.
enum class Raced { not_yet, won, lost };

/// Equal streams, and how fast they ran.
struct Tuning {
    std::uint32_t streams = 1;
    KnobValues values;  ///< From values_of(). A knob that is newer than the result is missing, and takes its profile's.
    double hashes_per_s = 0;
    Conditions conditions;
    Raced raced = Raced::not_yet;
    bool is_finished = true;  ///< If not, it is the gain that is proved so far, and tuning goes on.
    std::string hint;         ///< From find_tuning(): why to tune again, if there is a reason.

    bool operator==(const Tuning&) const = default;
};

struct TunedResult {
    TunedKey key;
    Tuning tuning;
    std::string driver_version;
    std::string kernels;  ///< kernels_fingerprint() at the time.
    std::string device_name;
};

/// Changes whenever the kernels' text does.
[[nodiscard]] std::string kernels_fingerprint();

/// tuned.json in the user's data folder.
[[nodiscard]] std::filesystem::path tuned_file();

/// As it stands in the file.
[[nodiscard]] Json result_to_json(const TunedResult& result);

/// The usable results in a file's text. Never fails: what cannot be used adds a warning.
[[nodiscard]] std::vector<TunedResult> parse_tuned(std::string_view text, std::vector<std::string>& warnings);

/// The usable results in the file, none if it is missing. Never fails and never writes: it logs warnings.
[[nodiscard]] std::vector<TunedResult> load_tuned(const std::filesystem::path& file = tuned_file());

/// Of the results that serve a card with these conditions, the one that shares most of them, unless it lost its race.
[[nodiscard]] std::optional<Tuning> find_tuning(std::span<const TunedResult> results, const opencl::Description& device,
                                                const Algorithm& algorithm, const Conditions& conditions = {});

/// Throws as save_tuning() would for what the file holds now, so that a tuner can say so before it starts.
void check_tuned_file(const std::filesystem::path& file = tuned_file());

/// Replaces the result with this key and these conditions in one step, keeping all else in the file, known or not, and
/// whatever another process saves meanwhile. Throws Error (file_failed) and leaves the file intact if it is damaged,
/// newer or cannot be written.
void save_tuning(const opencl::Description& device, const Algorithm& algorithm, const Tuning& tuning,
                 const std::filesystem::path& file = tuned_file());

/// Removes the results that `unwanted` picks, in the same way, and returns them.
std::vector<TunedResult> forget_tunings(const std::function<bool(const TunedResult&)>& unwanted,
                                        const std::filesystem::path& file = tuned_file());

/// Whether the result is for this kind of card.
[[nodiscard]] bool is_for(const TunedResult& result, const opencl::Description& device);

}  // namespace cnocl
