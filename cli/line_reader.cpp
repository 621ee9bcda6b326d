#include "cli/line_reader.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <iostream>
#include <system_error>
#include <utility>

#include "support/error.hpp"

namespace cnocl::cli {

LineReader::LineReader(const std::filesystem::path& file) : name_{file.string()}, in_{&file_} {
    if (file == "-") {
        std::ios::sync_with_stdio(false);  // Only then can std::cin tell whether more has come.
        std::cin.tie(nullptr);
        in_ = &std::cin;
        name_ = "standard input";
        return;
    }
    std::error_code shows_below;
    const bool is_folder = std::filesystem::is_directory(file, shows_below);
    if (!is_folder) file_.open(file, std::ios::binary);
    if (file_.is_open()) return;
    throw Error{Status::bad_input, fmt::format("cannot read {}: {}", name_,
                                               is_folder ? "it is a folder" : std::generic_category().message(errno))};
}

std::optional<std::string> LineReader::next() {
    ++line_number_;
    std::string line;
    char letter = 0;
    while (in_->get(letter)) {
        if (std::exchange(is_after_cr_, letter == '\r') && letter == '\n') continue;
        if (letter == '\r' || letter == '\n') {
            if (!std::exchange(is_in_bad_line_, false)) break;
        } else if (!is_in_bad_line_) {
            is_in_bad_line_ = letter == '\0' || line.size() == longest_line;
            if (letter == '\0')
                throw Error{Status::bad_input, "it holds zero bytes, as UTF-16 does; save the file as UTF-8"};
            if (is_in_bad_line_)
                throw Error{Status::bad_input,
                            fmt::format("it has over {} characters; put one blob on each line", longest_line)};
            line += letter;
        }
    }
    if (in_->bad()) throw Error{Status::file_failed, "cannot read " + name_};
    if (in_->eof() && line.empty()) return std::nullopt;
    return line.starts_with("\xEF\xBB\xBF") ? line.substr(3) : line;
}

bool LineReader::has_more() {
    if (is_after_cr_ && in_->rdbuf()->in_avail() > 0 && in_->peek() == '\n') {
        in_->rdbuf()->sbumpc();
        is_after_cr_ = false;
    }
    return in_->rdbuf()->in_avail() > 0;
}

std::string LineReader::place() const {
    return fmt::format("{}, line {}", name_, line_number_);
}

}  // namespace cnocl::cli
