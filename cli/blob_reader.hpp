#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "backend/core/job.hpp"
#include "support/error.hpp"

namespace cnocl::cli {

/// Reads a file in which each line is a blob in hex, then perhaps a block height.
class BlobReader {
public:
    struct Line {
        Bytes blob;
        std::uint64_t height = 0;
    };

    /// "-" is standard input. `height` is for lines that give none. Throws Error (bad_input).
    BlobReader(const std::filesystem::path& file, const Algorithm& algorithm, std::optional<std::uint64_t> height);

    /// Waits for one blob, and gives it with those that have come behind it, `most` in all. None at the end. The lines
    /// before a bad one are given first; then this throws Error (bad_input) with the line's number.
    [[nodiscard]] std::vector<Line> read(std::size_t most);

private:
    [[nodiscard]] std::optional<std::string> next_text();
    [[nodiscard]] std::optional<Line> parse(std::string_view text);

    std::string name_;
    std::ifstream file_;
    std::istream* in_;
    Algorithm algorithm_;
    std::optional<std::uint64_t> height_;
    std::size_t line_number_ = 0;
    std::optional<Error> bad_line_;
};

}  // namespace cnocl::cli
