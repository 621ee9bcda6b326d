#include "cli/output.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <system_error>

#include "backend/config/document.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace cnocl::cli {

void print_now(std::string_view text) {
    errno = 0;
    if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stdout);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
    throw Error{Status::file_failed, "cannot write the result to standard output" +
                                         (errno == 0 ? "" : ": " + std::generic_category().message(errno))};
}

// The file may be broken, so it is searched and not parsed. Dropping zero bytes lets that work for UTF-16 too.
void check_holds_no_wallet(const std::filesystem::path& file) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) return;
    std::string text(most_document_bytes, '\0');
    std::ifstream{file, std::ios::binary}.read(text.data(), std::ssize(text));
    std::erase(text, '\0');
    text = lower_case(text);
    for (const std::string_view key : {R"("pools")", R"("pool_list")", R"("wallet)"}) {
        if (text.find(key) == std::string::npos) continue;
        throw Error{Status::bad_input,
                    fmt::format("{0} is a miner's config with pools and a wallet, and is left as it is; name another "
                                "file, or to make XMRig mine through cnocl, run: cnocl setup {0}",
                                file.string())};
    }
}

std::filesystem::path back_up(const std::filesystem::path& file, const std::string& content) {
    for (int number = 1;; ++number) {
        std::filesystem::path backup = std::filesystem::canonical(file);
        backup += number == 1 ? ".bak" : fmt::format(".bak{}", number);
        const std::filesystem::file_status status = std::filesystem::symlink_status(backup);
        if (!std::filesystem::exists(status)) {
            replace_file_like(file, backup, content);
            return backup;
        }
        std::string stored(content.size() + 1, '\0');
        std::ifstream stream;
        if (std::filesystem::is_regular_file(status)) stream.open(backup, std::ios::binary);
        stored.resize(static_cast<std::size_t>(stream.read(stored.data(), std::ssize(stored)).gcount()));
        if (stream.is_open() && stored == content) return backup;
    }
}

void OutputFile::write(const std::string& text) const {
    if (!path) return print_now(text);
    check_holds_no_wallet(*path);
    std::error_code shows_later;
    if (!force && std::filesystem::exists(std::filesystem::symlink_status(*path, shows_later))) {
        throw Error{Status::bad_input, fmt::format("{} exists, and is left as it is; name another file, or add --force "
                                                   "to replace it",
                                                   path->string())};
    }
    if (std::filesystem::is_regular_file(*path, shows_later)) {
        const std::string old = read_file(*path, most_document_bytes);
        if (!old.empty() && old != text) log::info("the old file is {}", back_up(*path, old).string());
    }
    replace_file(*path, text);
    log::info("wrote {}", path->string());
}

}  // namespace cnocl::cli
