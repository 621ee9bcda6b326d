#include "cli/output.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/log.hpp"

namespace cnocl::cli {

void print_now(std::string_view text) {
    errno = 0;
    if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stdout);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
    throw Error{Status::file_failed, "cannot write the result to standard output" +
                                         (errno == 0 ? "" : ": " + std::generic_category().message(errno))};
}

void OutputFile::write(const std::string& text) const {
    if (!path) return print_now(text);
    std::error_code shows_later;
    if (!force && std::filesystem::exists(std::filesystem::symlink_status(*path, shows_later))) {
        throw Error{Status::bad_input, fmt::format("{} exists, and is left as it is; name another file, or add --force "
                                                   "to replace it",
                                                   path->string())};
    }
    replace_file(*path, text);
    log::info("wrote {}", path->string());
}

}  // namespace cnocl::cli
