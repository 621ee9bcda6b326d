#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

namespace cnocl::cli {

/// Reads a text file line by line, whether its lines end in LF, CRLF or CR.
class LineReader {
public:
    static constexpr std::size_t longest_line = 4096;

    /// "-" is standard input. Throws Error (bad_input).
    explicit LineReader(const std::filesystem::path& file);

    /// Waits for the next line, and gives it without a byte order mark; nothing at the end. Throws Error (bad_input)
    /// as soon as a line is too long or holds a zero byte, and the next call then passes over the rest of that line.
    [[nodiscard]] std::optional<std::string> next();

    /// Whether more has come, so that next() will hardly wait.
    [[nodiscard]] bool has_more();

    /// Of the latest line, from 1.
    [[nodiscard]] std::size_t line_number() const { return line_number_; }

    /// "shares.txt, line 3", for the latest line.
    [[nodiscard]] std::string place() const;

private:
    std::string name_;
    std::ifstream file_;
    std::istream* in_;
    std::size_t line_number_ = 0;
    bool is_after_cr_ = false;
    bool is_in_bad_line_ = false;
};

}  // namespace cnocl::cli
