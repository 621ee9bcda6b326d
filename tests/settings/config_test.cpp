#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "backend/plan/config_check.hpp"
#include "backend/plan/device_selection.hpp"
#include "support/files.hpp"
#include "tests/settings/samples.hpp"

namespace cnocl::test {
namespace {

using namespace std::string_literals;

std::string fault_in(const std::string& text) {
    return refusal([&] { return parse_config({text, "c.json"}); });
}

bool accepts(const std::string& key, const Json& value) {
    try {
        return config_with(Json{{"device", 0}, {key, value}}.dump()).lists_cards;
    } catch (const Error&) {
        return false;
    }
}

/// The part of JSON Schema that the knobs use.
bool allows(const Json& schema, const Json& value) {
    if (schema.contains("enum")) return std::count(schema["enum"].begin(), schema["enum"].end(), value) > 0;
    if (schema["type"] == "boolean") return value.is_boolean();
    return value.is_number_integer() && value >= schema["minimum"] && value <= schema["maximum"];
}

TEST_CASE("a config reads the same however it was saved or typed") {
    const std::string expected =
        "{\n  \"version\": 1,\n  \"threads\": [\n    { \"device\": \"a//b /*,]\", \"algo\": "
        "\"cn-heavy/*\", \"intensity\": 704, \"layout\": \"strided\", \"regenerate\": true }\n  ]\n}\n";
    const std::string members =
        R"("device":"a//b /*,]","algo":"cn-heavy/*","intensity":704,"layout":"strided","regenerate":true)";
    const std::vector<std::string> texts{
        expected,
        "\xEF\xBB\xBF{\r\n\"threads\":[{" + members + ",},\r\n],\r\n} // no newline",
        "// caf\xE9 \"\r{/* [ */\"threads\"\xC2\xA0:[{" + members + ", // \\\r}, /* \n */ ]}",
        R"({"$Schema":"x","THREADS":[{"Device":" a//b /*,] ","ALGO":"CryptoNight-Heavy/*","Intensity":7.04E2,
            "Layout":"Strided","regenerate":TRUE}],"Version":1.0})",
    };
    for (const std::string& text : texts) CHECK(config_text(parse_config({text, "c.json"})) == expected);
    CHECK_FALSE(parse_config({"{}", "c.json"}).lists_cards);
    CHECK(leaves_alone(config_with(""), {}));
}

TEST_CASE("a fault in an entry names the file, the line, the key and what is allowed") {
    const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
        {R"("intensty": 8)", {"\"intensty\"", "did you mean \"intensity\""}},
        {R"("work_size": 8)", {"did you mean \"worksize\""}},
        {R"("strided_index": 1)", {"did you mean \"layout\""}},
        {R"("colour": 1)", {"\"colour\". Allowed here: device, algo, enabled, intensity"}},
        {R"("DEVICE": 1)", {"\"device\" is repeated", "first on line 2"}},
        {R"("intensity": 0)", {"\"intensity\" is 0", "from 1 to"}},
        {R"("intensity": -8)", {"is -8"}},
        {R"("intensity": 8.5)", {"is 8.5", "whole number"}},
        {R"("intensity": 4294967304)", {"is 4294967304"}},
        {R"("intensity": "8")", {"without quotes"}},
        {R"("intensity": null)", {"is null"}},
        {R"("chunk_bytes": 48)", {"power of two from 16"}},
        {R"("layout": "strded")", {"contiguous, strided, chunked", "did you mean \"strided\""}},
        {R"("layout": 1)", {"contiguous, strided, chunked"}},
        {R"("enabled": 0)", {"true or false"}},
        {R"("algo": "cn/hlaf")", {"cn-pico/tlo", "did you mean \"cn/half\""}},
        {R"("algo": "cn/2/*")", {"a family such as"}},
        {R"("\u001b[2J": 1)", {"\\x1b[2j"}},
    };
    for (const auto& [member, parts] : cases) {
        const std::string message = fault_in("{\"threads\": [\r\n{\"device\": 0, /*\n*/\n" + member + "\n}]}");
        check_mentions(message, {"c.json, line 4: "});
        check_mentions(message, parts);
    }
}

TEST_CASE("a fault in the file as a whole names its line and cause") {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "line 1: the file holds no settings"},
        {"\n[]", "line 2: the file must hold one object"},
        {"{\n\"threads\": [\n{\"intensity\": 8}]}", "line 3: this entry lacks \"device\""},
        {"{\"threads\": [\n7\n]}", "line 2: an entry of \"threads\" is 7"},
        {"{\"threads\": {}}", "must be a list"},
        {"{\"thread\": []}", "did you mean \"threads\""},
        {"{\"worksize\": 8}", "belongs in an entry"},
        {"{\"new\": 1,\n\"version\": 2}",
         "line 2: \"version\" is 2, but must be the number 1; this file needs a newer cnocl"},
        {"\"gpu_threads_conf\": []", "cnocl config import"},
        {"{\"threads\": [{}\n{}]}", "line 2: a comma is missing"},
        {"{\"version\": 1\n\"threads\": []}", "line 2: a comma is missing"},
        {"{\"threads\": [,]}", "a value must come here"},
        {"{\n\"threads\": [\n\n", "line 2: the file ends too soon"},
        {"{\n'threads': []}", "line 2: unexpected characters"},
        {"{\n\"threads: []\n}", "line 2: a text lacks its closing quote"},
        {"{}\n/* a\nb", "line 2: this comment is never closed"},
        {"{}\n}", "line 2: there is more after"},
        {"\xFF\xFE{\0}\0"s, "save it as UTF-8"},
        {"{\"a\":" + std::string(500000, '['), "32 levels"},
        {"{}" + std::string(most_document_bytes, ' '), "1 MiB"},
    };
    for (const auto& [text, part] : cases) check_mentions(fault_in(text), {"c.json", part});
    check_mentions(fault_in("{\"threads\": [{\"device\": -1},\n{\"device\": 0, \"unroll\": 0}]}"),
                   {"line 1", "\nc.json, line 2"});
    CHECK_NOTHROW(Document("{\"a\":" + std::string(31, '[') + std::string(31, ']') + "}", "c.json"));
    CHECK_THROWS(Document("{\"a\":" + std::string(32, '[') + std::string(32, ']') + "}", "c.json"));
}

TEST_CASE("the example config is valid on every sample device, and changes no plan") {
    const Config config = load_config(source_folder / "config.json.example");
    REQUIRE_FALSE(config.entries.empty());
    for (const SampleDevice& sample : sample_devices()) {
        const Findings findings = check_config(config, {sample.description}, algorithms());
        CHECK_MESSAGE(joined(findings.errors) + joined(findings.warnings) == "", sample.id);
        for (const Algorithm& algorithm : algorithms()) {
            const Plan copied = make_planner(sample.description, {config})(algorithm);
            const Plan usual = make_plan(sample.description, algorithm);
            CHECK(copied.streams == usual.streams);
            CHECK(copied.tuning == usual.tuning);
            CHECK(copied.limits == usual.limits);
        }
    }
}

TEST_CASE("checking a config fails an entry that fits few of its algorithms, and warns of the rest") {
    const auto check = [](const std::string& entries) {
        return check_config(config_with(entries), {sample_device("tahiti-catalyst")}, algorithms());
    };
    check_mentions(joined(check(R"({"device": 0, "intensity": 2000, "worksize": 8})").errors), {"that fits is 1472"});
    const Findings findings = check(R"({"device": 0, "intensity": 1003, "worksize": 8}, {"device": "vega"})");
    CHECK(findings.errors.empty());
    check_mentions(joined(findings.warnings),
                   {"fails for cn-heavy/0", "rounded to 1000", "\"vega\" matches no device"});
}

TEST_CASE("the schema is in step with the reader") {
    const std::string text = read_file(source_folder / "config.schema.json", most_document_bytes);
    CHECK_MESSAGE(Json::parse(text) == Json::parse(config_schema()), "run cnocl config schema > config.schema.json");

    const Json properties = Json::parse(text)["properties"]["threads"]["items"]["properties"];
    std::vector<std::string> keys;
    for (const auto& property : properties.items()) {
        const std::string& key = property.key();
        const Json& schema = property.value();
        keys.push_back(key);
        if (key == "device" || key == "algo") continue;
        Json values = Json::array({-1, 0, 1, 2, 3, 16, 24, 1U << 21U, 1.5, true, false, "8", "other", nullptr});
        for (const Json& value : schema.value("enum", Json::array())) values.push_back(value);
        for (const int bound : {schema.value("minimum", 0), schema.value("maximum", 0)}) {
            for (const int step : {-1, 0, 1}) values.push_back(bound + step);
        }
        for (const Json& value : values)
            CHECK_MESSAGE(accepts(key, value) == allows(schema, value), key, " ", value.dump());
    }
    for (const Json& name : properties["algo"]["examples"]) CHECK(accepts("algo", name));
    CHECK(fault_in(R"({"threads": [{"?": 0}]})").ends_with(fmt::format("Allowed here: {}", fmt::join(keys, ", "))));
}

TEST_CASE("the manual has a row for every key") {
    const std::string manual = read_file(source_folder / "docs/config.md", most_document_bytes);
    for (const Knob& knob : knobs())
        CHECK_MESSAGE(manual.find(fmt::format("| `{}` |", knob.key)) != std::string::npos, std::string{knob.key});
}

TEST_CASE("descriptions and settings survive JSON, and a bad description names its line") {
    for (const SampleDevice& sample : sample_devices()) {
        const Json written = description_to_json(sample.description);
        CHECK(description_to_json(parse_descriptions({json_text(written), "d.json"}).front()) == written);
        const Settings settings = make_plan(sample.description, algorithm_named("cn/r")).streams.front().settings;
        CHECK(settings_from_json(settings_to_json(settings)) == settings);
    }
    CHECK(description_to_json(sample_device("nvidia-gtx1650"))["vendor_id"] == "0x10de");
    CHECK(sample_device("tahiti-catalyst").global_mem == 3159359488);
    check_mentions(refusal([] {
                       return parse_descriptions({"{\n\"global_mem\": \"3 GB\"}", "d.json"});
                   }),
                   {"d.json, line 2", "global_mem", "whole number"});
}

}  // namespace
}  // namespace cnocl::test
