#include "tests/support/vectors.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "support/os.hpp"

namespace cnocl::test {
namespace {

bool skipped = false;

nlohmann::json load(const std::filesystem::path& path) {
    INFO("reading ", path.string());
    std::ifstream file{path};
    REQUIRE(file.is_open());
    nlohmann::json vectors = nlohmann::json::parse(file);
    REQUIRE_FALSE(vectors.empty());
    return vectors;
}

}  // namespace

nlohmann::json load_vectors(const std::string& name) {
    return load(std::filesystem::path{CNOCL_SOURCE_DIR} / "tests" / "vectors" / name);
}

std::optional<nlohmann::json> load_shared_vectors(const std::string& name) {
    const std::filesystem::path shared = os::environment("CNOCL_SHARED").value_or(CNOCL_SOURCE_DIR "/../shared");
    const std::filesystem::path path = shared / "vectors" / name;
    if (std::filesystem::exists(path)) return load(path);
    skip(path.string() + " is absent");
    return std::nullopt;
}

Job job_of(const nlohmann::json& vector) {
    return {algorithm_named(vector.at("algo").get<std::string>()), from_hex(vector.at("blob").get<std::string>()),
            vector.at("height").get<std::uint64_t>()};
}

void skip(const std::string& reason) {
    fmt::print("SKIPPED: {}\n", reason);
    skipped = true;
}

bool anything_skipped() {
    return skipped;
}

}  // namespace cnocl::test
