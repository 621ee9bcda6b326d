#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "backend/config/config_file.hpp"
#include "backend/config/device_options.hpp"
#include "support/edit_distance.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

using Kind = Node::Kind;
using Names = std::vector<std::string_view>;

/// "; did you mean ...?", if the word is close to one of the names, or is another miner's word for one.
std::string suggestion(std::string_view word, const Names& names) {
    constexpr auto synonyms =
        std::to_array<std::pair<std::string_view, std::string_view>>({{"index", "device"},
                                                                      {"gpu", "device"},
                                                                      {"algorithm", "algo"},
                                                                      {"strided_index", "layout"},
                                                                      {"mem_chunk", "chunk_bytes"}});
    for (const auto& [theirs, ours] : synonyms) {
        if (word == theirs) word = ours;
    }
    const std::string_view nearest =
        *std::ranges::min_element(names, {}, [&](std::string_view name) { return edit_distance(word, name); });
    return edit_distance(word, nearest) <= std::max<std::size_t>(2, nearest.size() / 3)
               ? fmt::format("; did you mean \"{}\"?", nearest)
               : "";
}

Names thread_keys() {
    Names keys{"device", "algo", "enabled"};
    for (const Knob& knob : knobs()) keys.push_back(knob.key);
    return keys;
}

Names device_keys() {
    Names keys = thread_keys();
    for (const Knob& option : device_options()) keys.push_back(option.key);
    return keys;
}

/// Reads all of a config, so that one run reports every fault.
class Reader {
public:
    explicit Reader(const Document& document) : document_{document} {}

    Config read() {
        refuse_other_formats();
        Config config{.file = document_.file()};
        const Names keys{"version", "devices", "threads", "on_lost_device", "$schema"};
        for_each_member(document_.root(), keys, [&](const Node& member) {
            if (member.key == "threads") config.lists_cards = true;
            if (member.key == "threads" || member.key == "devices") read_list(member, config.entries);
            if (member.key == "on_lost_device") config.exit_on_lost_device = read_value(member, on_lost_device()) != 0;
        });
        if (faults_.empty()) return config;
        throw Error{Status::bad_input, fmt::format("{}", fmt::join(faults_, "\n"))};
    }

private:
    static constexpr std::size_t most_faults = 10;

    void refuse_other_formats() const {
        const Node& root = document_.root();
        for (const std::string_view key : {"gpu_threads_conf", "opencl", "opencl-platform", "cuda"}) {
            const Node* const foreign = document_.member(root, key);
            if (foreign == nullptr) continue;
            throw document_.error(*foreign, fmt::format("\"{}\" belongs in another miner's config; convert the file "
                                                        "with cnocl config import",
                                                        key));
        }
        const Node* const version = document_.member(root, "version");
        if (version == nullptr || version->whole_number() == config_version) return;
        const bool newer = version->whole_number() > config_version;
        throw document_.bad_value(
            *version, fmt::format("the number {}{}", config_version, newer ? "; this file needs a newer cnocl" : ""));
    }

    template <typename Step>
    void attempt(Step step) {
        try {
            if (faults_.size() < most_faults) step();
        } catch (const Error& error) {
            faults_.emplace_back(error.what());
        }
    }

    template <typename Visit>
    void for_each_member(const Node& object, const Names& allowed, Visit visit) {
        std::set<std::string_view> seen;
        for (const Node& member : object.children) {
            if (!seen.insert(member.key).second) continue;
            attempt([&] {
                if (std::ranges::count(allowed, member.key) == 0) throw unknown_key(member, allowed);
                visit(*document_.member(object, member.key));
            });
        }
    }

    [[nodiscard]] Error unknown_key(const Node& member, const Names& allowed) const {
        const bool misplaced = std::ranges::count(device_keys(), member.key) > 0;
        std::string hint = misplaced ? "; it belongs in an entry of \"devices\"." : suggestion(member.key, allowed);
        if (member.key == "on_lost_device") hint = "; it belongs at the top of the file.";
        return document_.error(member, fmt::format("unknown key {}{} Allowed here: {}", in_quotes(member.key),
                                                   hint.empty() ? "." : hint, fmt::join(allowed, ", ")));
    }

    void read_list(const Node& list, std::vector<ConfigEntry>& entries) {
        if (list.kind != Kind::list) throw document_.bad_value(list, "a list; leave the key out to use every GPU");
        if (list.children.size() > most_config_threads) {
            throw document_.error(list,
                                  fmt::format("\"{}\" may have at most {} entries", list.key, most_config_threads));
        }
        const Names keys = list.key == "threads" ? thread_keys() : device_keys();
        for (const Node& object : list.children) attempt([&] { entries.push_back(read_entry(list, object, keys)); });
    }

    ConfigEntry read_entry(const Node& list, const Node& object, const Names& keys) {
        if (object.kind != Kind::object) {
            throw document_.error(object, fmt::format("an entry of \"{}\" is {}, but must be an object such as "
                                                      "{{ \"device\": 0 }}",
                                                      list.key, object.shown()));
        }
        const std::size_t faults_before = faults_.size();
        ConfigEntry entry{.file = document_.file(), .is_stream = list.key == "threads"};
        for_each_member(object, keys, [&](const Node& member) { read_member(member, entry); });
        if (entry.device.empty() && faults_.size() == faults_before) {
            throw document_.error(object, "this entry lacks \"device\": an index, a PCI address or part of a name");
        }
        return entry;
    }

    void read_member(const Node& member, ConfigEntry& entry) const {
        entry.lines[member.key] = member.line;
        if (const Knob* const knob = find_knob(member.key)) {
            entry.values[knob->key] = read_value(member, *knob);
        } else if (const Knob* const option = find_device_option(member.key)) {
            entry.options[option->key] = read_value(member, *option);
        } else if (member.key == "device") {
            entry.device = read_device(member);
        } else if (member.key == "algo") {
            entry.algo = read_algo(member);
        } else if (member.kind == Kind::boolean) {
            entry.enabled = member.text == "true";
        } else {
            throw document_.bad_value(member, "true or false");
        }
    }

    [[nodiscard]] std::uint32_t read_value(const Node& member, const Knob& knob) const {
        const Kind other = knob.kind == Knob::Kind::flag ? Kind::boolean : Kind::number;
        const Kind kind = knob.kind == Knob::Kind::choice ? Kind::text : other;
        const std::optional<std::uint32_t> value = parse_value(knob, member.text);
        if (value && member.kind == kind) return *value;
        const bool misspelt = kind == Kind::text && member.kind == Kind::text;
        const std::string hint = misspelt ? suggestion(lower_case(member.text), knob.names) : "";
        throw document_.bad_value(member, allowed_values(knob) + (value ? ", without quotes" : hint));
    }

    [[nodiscard]] std::string read_device(const Node& member) const {
        const std::size_t first = member.text.find_first_not_of(' ');
        if (member.kind == Kind::text && first != std::string::npos) {
            return member.text.substr(first, member.text.find_last_not_of(' ') + 1 - first);
        }
        if (member.whole_number().value_or(UINT64_MAX) <= most_device_index) return member.text;
        throw document_.bad_value(member,
                                  fmt::format("an index from 0 to {} as cnocl devices prints it, or in quotes a "
                                              "PCI address or part of a name",
                                              most_device_index));
    }

    [[nodiscard]] std::string read_algo(const Node& member) const {
        const std::string name = member.kind == Kind::text ? lower_case(member.text) : "";
        if (name == "*") return {};
        if (const Algorithm* const algorithm = find_algorithm(name)) return std::string{algorithm->name};
        if (name.ends_with("/*") && name.find('/') == name.size() - 2) {
            // A family's name and its longer spellings are also aliases of its first member.
            if (const Algorithm* const first = find_algorithm(name.substr(0, name.size() - 2)))
                return family_pattern(*first);
        }
        Names names;
        for (const Algorithm& algorithm : algorithms()) names.push_back(algorithm.name);
        throw document_.bad_value(member, fmt::format("a family such as cn-heavy/*, or one of {}; {}",
                                                      fmt::join(names, ", "), advice_on_name(name)));
    }

    const Document& document_;
    std::vector<std::string> faults_;
};

}  // namespace

Config parse_config(const Document& document) {
    return Reader{document}.read();
}

std::filesystem::path default_config_file() {
    return os::config_folder() / "config.json";
}

std::filesystem::path config_path(const std::optional<std::filesystem::path>& chosen) {
    return chosen.value_or(os::file_from_environment("CNOCL_CONFIG").value_or(default_config_file()));
}

Config load_config(const std::optional<std::filesystem::path>& chosen) {
    const std::filesystem::path file = config_path(chosen);
    const bool named = chosen || os::environment("CNOCL_CONFIG");
    // A link that leads nowhere is a config that the user meant to have, and is reported.
    std::error_code ignored;
    if (!named && !std::filesystem::exists(std::filesystem::symlink_status(file, ignored))) return {};
    return parse_config(Document::read(file));
}

}  // namespace cnocl
