// fuzz_readers SEED ROUNDS FILE_OR_FOLDER...: mutates the files and gives them to the readers.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "backend/core/knob_values.hpp"
#include "support/files.hpp"
#include "tests/fuzz/readers.hpp"

namespace {

constexpr std::string_view fragments =
    "0 1 2 3 7 64 99 512 4194304 4294967295 4294967296 18446744073709551615 -1 1.5 1e999 null true false [] {} [[0]] "
    "\"\" \"*\" \"cn\" \"cn/2\" \"all\" \"\\u0000\" \"threads\" \"device\" \"opencl\" , : [ ] { } \" \\ // /* */ \r \n "
    "\xFF";

std::vector<std::string> read_seeds(std::span<char*> paths) {
    std::vector<std::filesystem::path> files;
    for (const std::filesystem::path path : paths) {
        if (!is_directory(path)) {
            files.push_back(path);
            continue;
        }
        for (const auto& entry : std::filesystem::directory_iterator{path}) files.push_back(entry.path());
    }
    std::ranges::sort(files);
    std::vector<std::string> seeds;
    for (const std::filesystem::path& file : files) seeds.push_back(cnocl::read_file(file, 1U << 20U));
    return seeds;
}

/// Most changes replace one whole value, so that the text is still JSON and gets past the parser.
void mutate(std::string& text, const std::string& donor, std::mt19937& random) {
    static const std::vector<std::string_view> pieces = cnocl::split_words(fragments);
    const std::string_view piece = pieces[random() % pieces.size()];
    const std::size_t at = random() % (text.size() + 1);
    const std::size_t length = random() % 40;
    const std::size_t colon = text.find(':', at);
    switch (random() % 8) {
        case 0:
            text.erase(at, length);
            break;
        case 1:
            text.insert(at, donor, random() % donor.size(), length);
            break;
        case 2:
            text.replace(at, length % 2, piece);
            break;
        default:
            if (colon != std::string::npos) text.replace(colon + 1, text.find_first_of(",}", colon) - colon - 1, piece);
    }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 4) {
        fmt::print(stderr, "Usage: fuzz_readers SEED ROUNDS FILE_OR_FOLDER...\n");
        return 2;
    }
    std::mt19937 random{static_cast<std::uint32_t>(std::stoul(argv[1]))};
    const std::vector<std::string> seeds = read_seeds({argv + 3, argv + argc});
    for (auto rounds = std::stoul(argv[2]); rounds > 0; --rounds) {
        std::string text = seeds[random() % seeds.size()];
        for (auto changes = 1 + random() % 3; changes > 0; --changes)
            mutate(text, seeds[random() % seeds.size()], random);
        try {
            LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
        } catch (const std::exception& error) {
            fmt::print(stderr, "Failed: {}\nInput: {:?}\n", error.what(), text);
            return 1;
        }
    }
    const auto [configs, imports, descriptions, tuned] = accepted();
    fmt::print("Accepted {} configs, {} imports, {} descriptions and {} tuned results\n", configs, imports,
               descriptions, tuned);
    return std::min({configs, imports, descriptions, tuned}) > 0 ? 0 : 1;
}
