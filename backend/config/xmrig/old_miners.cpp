#include "backend/config/xmrig/old_miners.hpp"

#include <fmt/format.h>

#include "backend/config/config_file.hpp"
#include "backend/config/import/import.hpp"
#include "backend/config/json_editor.hpp"
#include "backend/core/algorithm_names.hpp"
#include "support/shell_word.hpp"

namespace cnocl {
namespace {

/// xmr-stak keeps its cards in files of their own, beside the others.
std::string files_with_cards(const Document& document, bool is_stak) {
    if (!is_stak) return shell_word(document.file());
    const std::filesystem::path given{document.file()};
    std::vector<std::string> files;
    if (exact_member(&document.root(), "gpu_threads_conf") != nullptr) files.push_back(shell_word(given.string()));
    for (const char* const name : {"amd.txt", "nvidia.txt"}) {
        const std::filesystem::path file = given.parent_path() / name;
        std::error_code ignored;
        if (file != given && std::filesystem::exists(file, ignored)) files.push_back(shell_word(file.string()));
    }
    return files.empty() ? "amd.txt" : fmt::format("{}", fmt::join(files, " "));
}

/// The XMRigs name a family at the top, and its variant in the pool. Null if the file leaves the variant open.
const Algorithm* algorithm_of(const Node& root, const Node* pool) {
    if (const std::string currency = text_in(&root, "currency"); !currency.empty())
        return find_algorithm_or_coin(currency);
    const std::string algo = text_in(&root, "algo");
    if (algo.find('/') != std::string::npos) return find_algorithm(algo);
    const Node* const variant = exact_member(pool, "variant");
    return variant == nullptr || variant->text == "-1" ? nullptr : find_algorithm(algo + "/" + variant->text);
}

}  // namespace

void refuse_old_miners_file(const Document& document) {
    const std::string_view miner = old_miner_of(document);
    if (miner.empty()) return;
    const bool is_stak = miner == "xmr-stak";
    const Node* const pools = exact_member(&document.root(), is_stak ? "pool_list" : "pools");
    const Node* const pool = pools == nullptr || pools->children.empty() ? nullptr : &pools->children.front();
    const std::string url = text_in(pool, is_stak ? "pool_address" : "url");
    const Node* const wallet = exact_member(pool, is_stak ? "wallet_address" : "user");
    const Algorithm* const algorithm = algorithm_of(document.root(), pool);

    std::string source = is_stak ? "pools.txt has your pool, wallet and coin" : "fill in your pool and wallet";
    if (wallet != nullptr) source = fmt::format("ADDRESS is your wallet, on line {}", wallet->line);
    throw Error{Status::bad_input,
                fmt::format("{} is {}'s file, not a config of XMRig 6. These two commands carry its cards and its pool "
                            "over; {}:\n"
                            "  cnocl config import {} -o {}\n"
                            "  cnocl setup xmrig/config.json --pool {} --wallet ADDRESS --algo {}{}",
                            document.file(), miner, source, files_with_cards(document, is_stak),
                            shell_word(config_path(std::nullopt).string()), url.empty() ? "HOST:PORT" : shell_word(url),
                            algorithm != nullptr ? algorithm->name : "ALGORITHM",
                            is_flag(exact_member(pool, is_stak ? "use_tls" : "tls"), "true") ? " --tls" : "")};
}

}  // namespace cnocl
