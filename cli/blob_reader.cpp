#include "cli/blob_reader.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <iostream>
#include <system_error>

#include "backend/config/document.hpp"
#include "backend/core/knob_values.hpp"

namespace cnocl::cli {
namespace {

constexpr std::size_t longest_line = 4096;

}  // namespace

BlobReader::BlobReader(const std::filesystem::path& file, const Algorithm& algorithm,
                       std::optional<std::uint64_t> height)
    : name_{file.string()}, in_{&file_}, algorithm_{algorithm}, height_{height} {
    if (file == "-") {
        std::ios::sync_with_stdio(false);  // Only then can std::cin tell whether more has come.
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

std::vector<BlobReader::Line> BlobReader::read(std::size_t most) {
    std::vector<Line> lines;
    try {
        while (!bad_line_ && lines.size() < most && (lines.empty() || in_->rdbuf()->in_avail() > 0)) {
            const std::optional<std::string> text = next_text();
            if (!text) break;
            if (std::optional<Line> line = parse(*text)) lines.push_back(std::move(*line));
        }
    } catch (const Error& error) {
        bad_line_ = Error{Status::bad_input, fmt::format("{}, line {}: {}", name_, line_number_, error.what())};
    }
    if (lines.empty() && bad_line_) throw Error{*bad_line_};
    return lines;
}

std::optional<std::string> BlobReader::next_text() {
    ++line_number_;
    std::array<char, longest_line + 1> buffer;
    in_->getline(buffer.data(), buffer.size());
    if (in_->bad()) throw Error{Status::bad_input, "it cannot be read"};
    if (in_->gcount() == 0) return std::nullopt;
    if (in_->fail()) {
        throw Error{Status::bad_input,
                    fmt::format("it has over {} characters; put one blob on each line", longest_line)};
    }
    return std::string{buffer.data(), static_cast<std::size_t>(in_->gcount()) - (in_->eof() ? 0 : 1)};
}

/// Nothing for an empty line.
std::optional<BlobReader::Line> BlobReader::parse(std::string_view text) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (text.find('\0') != std::string_view::npos) {
        throw Error{Status::bad_input, "it holds zero bytes, as UTF-16 does; save the file as UTF-8"};
    }
    const std::vector<std::string_view> words = split_words(text, " \t\r");
    if (words.empty()) return std::nullopt;
    if (words.size() > 2) throw Error{Status::bad_input, "there is more on it than a blob and a height"};

    Job job{algorithm_, from_hex(words.front(), "the blob"), height_.value_or(0)};
    check_hashable(job);
    if (words.size() == 2) {
        const char* const end = words.back().data() + words.back().size();
        const auto [stop, error] = std::from_chars(words.back().data(), end, job.height);
        if (error != std::errc{} || stop != end) {
            throw Error{Status::bad_input,
                        fmt::format("the height {} is not a whole number in decimal", in_quotes(words.back()))};
        }
    } else if (algorithm_.quirks.program && !height_) {
        throw Error{Status::bad_input, "cn/r needs the block height; put it after the blob, or give --height"};
    }
    return Line{std::move(job.blob), job.height};
}

}  // namespace cnocl::cli
