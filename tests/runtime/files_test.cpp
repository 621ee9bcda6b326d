#include "support/files.hpp"

#include <doctest/doctest.h>

#include <chrono>
#include <csignal>
#include <future>
#include <ostream>

#ifndef _WIN32
#include <sys/resource.h>
#endif

#include "opencl/runtime/cache.hpp"
#include "support/error.hpp"
#include "tests/support/scratch.hpp"

namespace cnocl {
namespace {

namespace fs = std::filesystem;
using doctest::Contains;
using opencl::Cache;
using test::files_in;
using test::Scratch;

TEST_CASE("a file is read back byte for byte, up to the limit and not beyond") {
    const Scratch folder;
    const std::string content = std::string{"a\0\r\n\x1A", 5} + std::string(40000, 'x');
    replace_file(folder / "new/file", content);
    CHECK(read_file(folder / "new/file", content.size()) == content);
    CHECK_THROWS_WITH_AS(std::ignore = read_file(folder / "new/file", content.size() - 1), Contains("limit"), Error);
    CHECK_THROWS_WITH_AS(std::ignore = read_file(folder / "new", 9), Contains("it is a folder"), Error);
    CHECK_THROWS_WITH_AS(std::ignore = read_file(folder / "absent", 9), Contains("absent: No such file"), Error);
}

TEST_CASE("a replacement that fails leaves the old file, and nothing else") {
    const Scratch folder;
    replace_file(folder / "file", "old");
    const auto give_up = [](std::FILE* file) {
        std::fputs("new", file);
        throw Error{Status::cancelled, "stopped"};
    };
    const auto fail_a_call = [](std::FILE* file) { CHECK(std::fgetc(file) == EOF); };  // It is open only for writing.
    CHECK_THROWS_WITH(replace_file(folder / "file", give_up), "stopped");
    CHECK_THROWS_WITH_AS(replace_file(folder / "file", fail_a_call), Contains("cannot write"), Error);
    CHECK_THROWS_WITH_AS(replace_file(folder / "file/below", "new"), Contains("cannot write"), Error);
    CHECK(read_file(folder / "file", 9) == "old");
    CHECK(files_in(folder.path()).size() == 1);
}

TEST_CASE("the cache gives back what was stored under a key, and nothing for another") {
    const Scratch folder;
    Cache{folder / "cache"}.store("key", "value");
    CHECK(Cache{folder / "cache"}.load("key") == "value");
    CHECK_FALSE(Cache{folder / "cache"}.load("key "));
}

TEST_CASE("no cut, addition or flipped bit in an entry gets past the cache") {
    const Scratch folder;
    const Cache cache{folder.path()};
    cache.store("key", "value");
    const fs::path path = files_in(folder.path()).at(0);
    const std::string sound = read_file(path, 999);
    for (std::size_t at = 0; at < sound.size(); ++at) {
        std::string flipped = sound;
        flipped[at] = static_cast<char>(flipped[at] ^ 1 << at % 8);
        for (const std::string& damaged : {flipped, sound.substr(0, at), sound + sound[at]}) {
            replace_file(path, damaged);
            CHECK_FALSE(cache.load("key"));
        }
    }
    cache.store("key", "value");
    CHECK(cache.load("key") == "value");
}

TEST_CASE("the cache stays within its size by dropping what has gone unused, and only its own files") {
    const Scratch folder;
    const Cache cache{folder.path(), 3500};
    const std::string value(1000, 'v');
    replace_file(folder / "tuned.json", value);
    for (const char* const key : {"a", "b", "c"}) {
        cache.store(key, value);
        for (const fs::path& file : files_in(folder.path())) {
            fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours{1});
        }
    }
    REQUIRE(cache.load("a"));
    cache.store("d", value);
    cache.store("too large", std::string(3500, 'v'));
    CHECK((cache.load("a") && !cache.load("b") && cache.load("c") && cache.load("d") && !cache.load("too large")));
    CHECK(fs::exists(folder / "tuned.json"));
}

TEST_CASE("writers that race never let a reader see a mixture") {
    const Scratch folder;
    const auto mixtures = [&](char letter) {
        const Cache cache{folder.path()};
        int count = 0;
        for (int turn = 0; turn < 20; ++turn) {
            cache.store("key", std::string(100000, letter));
            const std::optional<std::string> value = cache.load("key");
            if (value && value != std::string(100000, 'a') && value != std::string(100000, 'b')) ++count;
        }
        return count;
    };
    std::future<int> other = std::async(std::launch::async, mixtures, 'a');
    CHECK(mixtures('b') == 0);
    CHECK(other.get() == 0);
    CHECK(Cache{folder.path()}.load("key"));
    CHECK(files_in(folder.path()).size() == 1);
}

TEST_CASE("a cache that cannot be written is an empty one") {
    const Scratch folder;
    replace_file(folder / "file", "");
    const Cache cache{folder / "file/cache"};
    cache.store("key", "value");
    CHECK_FALSE(cache.load("key"));
    CHECK_FALSE(cache.keep_log("text"));
}

#ifndef _WIN32
TEST_CASE("a disk that fills up mid-write costs the new entry, and nothing else") {
    const Scratch folder;
    const Cache cache{folder.path()};
    cache.store("key", "old");

    rlimit usual{};
    REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    const rlimit full{1000, usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &full) == 0);
    cache.store("key", std::string(2000, 'v'));
    REQUIRE(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    std::signal(SIGXFSZ, handler);

    CHECK(cache.load("key") == "old");
    CHECK(files_in(folder.path()).size() == 1);
}

TEST_CASE("the cache is closed to other users, even if it was open") {
    const Scratch folder;
    fs::permissions(folder.path(), fs::perms::all);
    Cache{folder.path()}.store("key", "value");
    CHECK(fs::status(folder.path()).permissions() == fs::perms::owner_all);
    CHECK(fs::status(files_in(folder.path()).at(0)).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("replacing a file keeps a link to it, and its permissions") {
    const Scratch folder;
    replace_file(folder / "file", "old");
    fs::permissions(folder / "file", fs::perms::owner_all);
    fs::create_symlink("file", folder / "link");
    replace_file(folder / "link", "new");
    CHECK(read_file(folder / "file", 9) == "new");
    CHECK(fs::status(folder / "file").permissions() == fs::perms::owner_all);
}
#endif

}  // namespace
}  // namespace cnocl
