#include "cli/share_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "backend/core/words.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace cnocl::cli {
namespace {

constexpr std::array<std::string_view, 7> share_keys{"id", "algo", "blob", "height", "nonce", "hash", "difficulty"};

/// The members with their keys in lower case. A key that was passed over could turn a worthless share into a valid one,
/// so an unknown key is refused, and so is a repeated one. Only the claim and the height may be null.
Json known_members(const Json& given, std::size_t written_keys) {
    Json request = Json::object();
    for (const auto& [spelling, value] : given.items()) {
        const std::string key = lower_case(spelling);
        if (std::ranges::count(share_keys, key) == 0) {
            const std::string cure = key == "result" ? "give the claimed hash as \"hash\""
                                                     : fmt::format("the keys are {}", fmt::join(share_keys, ", "));
            throw Error{Status::bad_input, fmt::format("unknown key {}; {}", in_quotes(spelling), cure)};
        }
        request[key] = value;
    }
    if (request.size() != written_keys) throw Error{Status::bad_input, "a key is given twice; keep one"};
    for (const char* const key : {"hash", "height"}) {
        if (request.contains(key) && request.at(key).is_null()) request.erase(key);
    }
    return request;
}

std::string text_of(const Json& request, const char* key) {
    if (request.contains(key) && request.at(key).is_string()) return request.at(key);
    throw Error{Status::bad_input, fmt::format("\"{}\" must be given as a string", key)};
}

template <typename Value>
Value hex_of(const Json& request, const char* key) {
    const Bytes bytes = from_hex(text_of(request, key), fmt::format("the {}", key));
    if (bytes.size() == sizeof(Value)) return load<Value>(bytes.data());
    throw Error{Status::bad_input, fmt::format("\"{}\" must have {} hex digits", key, 2 * sizeof(Value))};
}

std::uint64_t number_of(const Json& request, const char* key, const char* meaning) {
    if (request.contains(key) && request.at(key).is_number_unsigned()) return request.at(key);
    throw Error{Status::bad_input, fmt::format("\"{}\" must be {}", key, meaning)};
}

}  // namespace

Share read_share(std::string_view line, std::string& id) {
    std::size_t written_keys = 0;
    const Json given = parse_json(line, &written_keys);
    if (!given.is_object()) throw Error{Status::bad_input, "the line is no JSON object; write one on each line"};
    for (const auto& [key, value] : given.items()) {
        if (lower_case(key) == "id") id = json_line(value);
    }
    const Json request = known_members(given, written_keys);
    Share share{.job = {algorithm_named(text_of(request, "algo"))}};
    share.job.blob = from_hex(text_of(request, "blob"), "the blob");
    check_hashable(share.job);
    if (request.contains("height") || share.job.algorithm.quirks.program)
        share.job.height = number_of(request, "height", "the block height as a whole number, which cn/r needs");
    if (request.contains("nonce")) share.job = share.job.with_nonce(hex_of<std::uint32_t>(request, "nonce"));
    if (request.contains("hash")) share.claim = hex_of<Hash>(request, "hash");
    if (request.contains("difficulty")) share.target = target_for(number_of(request, "difficulty", "a whole number"));
    return share;
}

}  // namespace cnocl::cli
