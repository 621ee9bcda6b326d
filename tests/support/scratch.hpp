#pragma once

#include <filesystem>
#include <random>
#include <string>
#include <vector>

namespace cnocl::test {

/// An empty folder that goes away with the object.
class Scratch {
public:
    Scratch() { std::filesystem::create_directory(path_); }
    ~Scratch() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

private:
    std::filesystem::path path_ =
        std::filesystem::temp_directory_path() / ("cnocl-test-" + std::to_string(std::random_device{}()));
};

[[nodiscard]] inline std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
    return {std::filesystem::directory_iterator{folder}, {}};
}

}  // namespace cnocl::test
