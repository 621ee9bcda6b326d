#include "backend/config/xmrig_edit.hpp"

#include "tests/settings/samples.hpp"

namespace cnocl::test {
namespace {

std::string edited(const std::string& text, const std::string& library = "/l.so") {
    std::string once = edit_xmrig_config(text, "x.json", library).text;
    CHECK(edit_xmrig_config(once, "x.json", library).text == once);
    return once;
}

TEST_CASE("setup changes three values, and no other byte") {
    const auto config = [](const std::string& opencl, const std::string& cuda, const std::string& loader) {
        return "\xEF\xBB\xBF{ // mine\r\n \"opencl\": {\"enabled\" : " + opencl +
               ", \"cn/0\": false,},\r\n \"cuda\": {\r\n" + "  \"enabled\": /* \"x\": 1 */ " + cuda +
               ",\r\n  \"loader\": " + loader + "\r\n },\r\n \"pools\": [{\"user\": \"4\\\"}\"}]\r\n}\r\n\r\n";
    };
    for (const std::string loader : {"null", "0", "-1.5e3", "\"old\\\\.dll\"", "[1, 2]", "{\"a\": 1}"}) {
        CHECK(edited(config("true", "false", loader)) == config("false", "true", "\"/l.so\""));
    }
}

TEST_CASE("setup adds what is missing, whatever stands in its place") {
    CHECK(edited("{}") == R"({"cuda": { "enabled": true, "loader": "/l.so" }})");
    CHECK(edited("{\n  \"cpu\": true\n}") ==
          "{\n  \"cuda\": { \"enabled\": true, \"loader\": \"/l.so\" },\n  \"cpu\": true\n}");
    CHECK(edited(R"({"cuda": false, "opencl": true})") ==
          R"({"cuda": { "enabled": true, "loader": "/l.so" }, "opencl": { "enabled": false }})");
    check_mentions(edited(R"({"CUDA": {"enabled": true}})"),
                   {R"("cuda": { "enabled")", R"("CUDA": {"enabled": true})"});
    check_mentions(edited("{}", R"(C:\a "b".dll)"), {R"("C:\\a \"b\".dll")"});
}

TEST_CASE("setup refuses a broken file without quoting it, another kind of file, and a path that XMRig would misread") {
    const std::string message =
        refusal([] { return edited("{\"pools\": [{\n\"user\": \"WALLET\" \"pass\": \"x\"}]}"); });
    check_mentions(message, {"x.json, line 2", "comma"});
    CHECK(message.find("WALLET") == std::string::npos);
    check_mentions(refusal([] { return edited(R"({"threads": []})"); }), {"not a config of XMRig"});
    check_mentions(refusal([] { return edited(R"("pool_list": [])"); }), {"not a config of XMRig"});
    check_mentions(refusal([] { return edited("{}", "/${HOME}/l.so"); }), {"misread"});
}

}  // namespace
}  // namespace cnocl::test
