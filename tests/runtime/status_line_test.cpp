#include "support/status_line.hpp"

#include <doctest/doctest.h>

namespace cnocl {
namespace {

std::string status_output(std::chrono::seconds period, bool terminal) {
    std::FILE* const file = std::tmpfile();
    REQUIRE(file != nullptr);
    {
        StatusLine line{period, file, terminal};
        for (const char* text : {"first", "first", "2nd"}) line.show(text);
    }
    std::rewind(file);
    std::string output(100, '\0');
    output.resize(std::fread(output.data(), 1, output.size(), file));
    std::fclose(file);
    return output;
}

TEST_CASE("a status line is redrawn and erased on a terminal, and elsewhere printed once in each period") {
    CHECK(status_output(std::chrono::hours{24}, true) == "first\r2nd  \r   \r");
    CHECK(status_output(std::chrono::seconds{0}, false) == "first\nfirst\n2nd\n");
    CHECK(status_output(std::chrono::hours{24}, false).empty());
}

}  // namespace
}  // namespace cnocl
