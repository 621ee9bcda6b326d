#include "backend/config/import/import.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "support/text.hpp"
#include "tests/settings/samples.hpp"

namespace cnocl::test {
namespace {

using nlohmann::json;

Imported import_text(const std::string& text, const std::vector<ListedPlatform>& platforms = {}) {
    return import_config({text, "amd.txt"}, platforms);
}

/// The entries that count, after the imported config has been written out and read again.
std::vector<ConfigEntry> entries(const Imported& imported, std::uint32_t index, std::string_view algo) {
    const Config config = parse_config({config_text(imported.config), "c.json"});
    if (leaves_alone(config, {.index = index})) return {};
    return entries_for(config, {.index = index}, algorithm_named(algo));
}

std::string layout_of(const ConfigEntry& entry) {
    if (!entry.values.contains("layout")) return "automatic";
    const std::string chunk =
        entry.values.contains("chunk_bytes") ? std::to_string(entry.values.at("chunk_bytes")) : "";
    return value_text(*find_knob("layout"), entry.values.at("layout")) + chunk;
}

std::string expected_layout(const json& thread, bool heavy_in_xmrig) {
    if (thread["strided_index"].is_null()) return "automatic";
    if (thread["strided_index"] == 0) return "contiguous";
    if (thread["strided_index"] == 3 || (thread["strided_index"] == 1 && heavy_in_xmrig)) return "chunked16";
    if (thread["strided_index"] == 1) return "strided";
    return std::vector<std::string>{"chunked32", "chunked64", "chunked256"}.at(thread["mem_chunk"]);
}

void check_threads(const Imported& imported, const std::string& algo, const json& expected) {
    std::vector<ConfigEntry> found;
    for (std::uint32_t index = 0; index < 8; ++index) {
        for (const ConfigEntry& entry : entries(imported, index, algo)) {
            if (entry.enabled) found.push_back(entry);
        }
    }
    REQUIRE(found.size() == expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
        const json& thread = expected[i];
        const std::uint32_t written = thread["intensity"];
        const std::uint32_t worksize = thread["worksize"];
        CHECK(found[i].device == thread["index"].dump());
        CHECK(found[i].values.at("worksize") == worksize);
        CHECK(found[i].values.at("intensity") == thread.value("intensity_rounded", written / worksize * worksize));
        if (written % worksize != 0) check_mentions(joined(imported.notes), {std::to_string(written) + " is rounded"});
        if (!thread["unroll"].is_null()) CHECK(found[i].values.at("unroll") == thread["unroll"].get<std::uint32_t>());
        CHECK(layout_of(found[i]) == expected_layout(thread, algo.starts_with("cn-heavy")));
    }
}

void check_profiles(const Imported& imported, const json& expected) {
    for (const auto& item : expected["resolve"].items()) {
        INFO(item.key());
        if (item.value() == "auto") {
            for (const ConfigEntry& entry : entries(imported, 0, item.key()))
                CHECK((entry.enabled && entry.values.empty()));
            CHECK(entries(imported, 0, item.key()).size() <= 1);
        } else if (item.value() == "disabled") {
            CHECK_FALSE(entries(imported, 0, item.key()).at(0).enabled);
        } else {
            check_threads(imported, item.key(), expected["profiles"][item.value().get<std::string>()]);
        }
    }
}

void check_refusal(const std::string& message, const json& expected) {
    const auto holds = [&](const std::string& part) { return lower_case(message).find(part) != std::string::npos; };
    for (const json& group : expected["must_name"])
        CHECK_MESSAGE(std::any_of(group.begin(), group.end(), holds), message);
    const auto names_line = [&](const json& line) { return holds("line " + line.dump() + ":"); };
    CHECK_MESSAGE(std::any_of(expected["lines"].begin(), expected["lines"].end(), names_line), message);
}

TEST_CASE("every sample config gives what is expected of it") {
    const json files = json::parse(std::ifstream{samples_folder / "configs/expected.json"})["files"];
    REQUIRE(files.size() >= 9);
    for (const auto& item : files.items()) {
        INFO(item.key());
        const json& expected = item.value();
        const auto run = [&] { return import_config(Document::read(samples_folder / "configs" / item.key()), {}); };
        if (expected["ok"] == false) {
            check_refusal(refusal(run), expected["error"]);
            continue;
        }
        const Imported imported = run();
        CHECK(imported.dialect == expected["dialect"].get<std::string>());
        check_mentions(joined(imported.notes), {"of platform " + expected["platform"].dump(), "is kept"});
        if (expected.contains("profiles")) check_profiles(imported, expected);
        if (expected.contains("threads"))
            check_threads(imported, imported.dialect == "xmr-stak" ? "cn/1" : "cn-heavy/xhv", expected["threads"]);
    }
}

TEST_CASE("mem_chunk becomes the size that was really used") {
    const std::vector<std::pair<int, std::string>> sizes{{0, "32"},      {1, "64"}, {2, "256"}, {3, "4096"},
                                                         {4, "1048576"}, {5, "16"}, {18, "16"}};
    for (const auto& [mem_chunk, bytes] : sizes) {
        const Imported imported =
            import_text(R"("gpu_threads_conf": [{"index": 0, "intensity": 8, "strided_index": 2, "mem_chunk": )" +
                        std::to_string(mem_chunk) + "}]");
        CHECK(layout_of(entries(imported, 0, "cn/0").at(0)) == "chunked" + bytes);
    }
}

TEST_CASE("a thread without intensity is an error with its line, but in XMRig 6 is dropped with a note") {
    for (const std::string entry : {R"({"index": 0, "intensity": 0})", R"({"index": 0})"}) {
        for (const std::string key : {"gpu_threads_conf", "threads"}) {
            check_mentions(refusal([&] { return import_text("{\"" + key + "\": [\n" + entry + "]}"); }),
                           {"amd.txt, line 2", "intensity"});
        }
        check_mentions(joined(import_text("{\"opencl\": {\"*\": [\n" + entry + "]}}").notes),
                       {"line 2: the entry", "dropped"});
    }
}

TEST_CASE("files without threads keep their meaning") {
    CHECK(leaves_alone(import_text(R"("gpu_threads_conf": null, "platform_index": 0)").config, {}));
    CHECK_FALSE(import_text(R"({"threads": null, "algo": "cryptonight"})").config.lists_cards);
    CHECK_FALSE(import_text(R"({"opencl": true})").config.lists_cards);
    CHECK(import_text(R"({"opencl": {"devices-hint": "0,2"}})").config.entries ==
          std::vector<ConfigEntry>{{.device = "0", .is_stream = true}, {.device = "2", .is_stream = true}});
    check_mentions(refusal([] { return import_text(R"({"pools": []})"); }), {"no GPU settings"});
    check_mentions(refusal([] { return import_text(R"({"threads": [{"device": 0}]})"); }), {"already"});
}

TEST_CASE("XMRig's choice of profile and layout is followed") {
    const std::string cn = R"("cn": [{"intensity": 64, "worksize": 8, "strided_index": [1, 1]}])";
    const Imported alone = import_text(R"({"opencl": {)" + cn + R"(, "cryptonight/half": "gone"}})");
    CHECK(layout_of(entries(alone, 0, "cn/1").at(0)) == "strided");
    CHECK(std::ranges::all_of(entries(alone, 0, "cn/r"),
                              [](const ConfigEntry& each) { return each.enabled && each.values.empty(); }));
    CHECK_FALSE(entries(alone, 0, "cn/0").at(0).enabled);
    CHECK_FALSE(entries(alone, 0, "cn/half").at(0).enabled);
    check_mentions(joined(alone.notes), {"\"gone\", which is missing"});

    const Imported starred = import_text(R"({"opencl": {)" + cn + R"(, "*": [{"index": 1, "intensity": 8}]}})");
    CHECK(layout_of(entries(starred, 0, "cn/upx2").at(0)) == "chunked64");
    CHECK_FALSE(entries(starred, 1, "cn/upx2").at(0).enabled);
    CHECK(layout_of(entries(starred, 1, "cn-pico").at(0)) == "contiguous");
    CHECK(layout_of(entries(import_text(R"({"opencl": {"platform": "nvidia", )" + cn + "}}"), 0, "cn/1").at(0)) ==
          "contiguous");
}

TEST_CASE("indexes are translated where the cards are present") {
    using Card = opencl::Description;
    const std::vector<ListedPlatform> platforms{
        {"NVIDIA Corporation", {Card{.index = 1}}},
        {"Advanced Micro Devices, Inc.", {Card{.index = 2, .pci = "0000:0b:00.0"}, Card{.index = 0}}}};
    const auto devices = [&](const std::string& platform, int second) {
        const Imported imported =
            import_text(R"({"threads": [{"index": 0, "intensity": 8}, {"intensity": 8, "index": )" +
                            std::to_string(second) + "}], \"opencl-platform\": " + platform + "}",
                        platforms);
        const std::vector<ConfigEntry>& threads = imported.config.entries;
        const bool warned = joined(imported.notes).find("is kept") != std::string::npos;
        return threads.at(0).device + " " + threads.at(1).device + (warned ? " warned" : "");
    };
    CHECK(devices("\"amd\"", 1) == "0000:0b:00.0 0");
    CHECK(devices("1", 5) == "0000:0b:00.0 5 warned");
    CHECK(devices("0", 1) == "0 1 warned");
    CHECK(devices("\"Intel\"", 1) == "0 1 warned");
}

TEST_CASE("pools and wallets are never copied or echoed, not even from a broken file") {
    const std::string whole = R"({"pools": [{"url": "SECRET:3333", "user": "SECRET"}], "wallet_address": "SECRET",
        "gpu_threads_conf": [{"index": 0, "intensity": 8, "pass": "SECRET"}]})";
    int refused = 0;
    for (std::size_t at = 0; at < whole.size(); ++at) {
        for (const std::string damage : {"", "\\q", "\"", "\xFF"}) {
            std::string output;
            try {
                const Imported imported = import_text(std::string{whole}.replace(at, 1, damage));
                output = config_text(imported.config) + joined(imported.notes);
            } catch (const Error& error) {
                output = error.what();
                ++refused;
            }
            CHECK_MESSAGE(lower_case(output).find("secret") == std::string::npos, output);
        }
    }
    CHECK(refused > 100);
}

}  // namespace
}  // namespace cnocl::test
