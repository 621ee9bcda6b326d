#include "backend/config/xmrig/pools.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "backend/core/algorithm_names.hpp"
#include "backend/core/knob_values.hpp"
#include "backend/core/other_algorithms.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

constexpr std::string_view no_wallet = "YOUR_WALLET_ADDRESS";

struct Pool {
    std::string key;
    std::size_t number = 0;
    std::string url;
    std::string user;
    std::string algo;
    std::string coin;
    bool is_enabled = true;

    [[nodiscard]] MemberPath path() const { return {"pools", key}; }
    [[nodiscard]] MemberPath path(const char* member) const { return {"pools", member, key}; }

    /// The only CryptoNight coin that XMRig knows. A coin that it knows goes before "algo".
    [[nodiscard]] bool is_sumokoin() const { return lower_case(coin) == "sumo" || lower_case(coin) == "sumokoin"; }

    [[nodiscard]] std::string_view other_family() const {
        if (is_sumokoin()) return "";
        return other_family_of_coin(coin).empty() ? other_family_of_name(algo) : other_family_of_coin(coin);
    }

    /// As XMRig understands the pool; null if it names no CryptoNight algorithm to XMRig.
    [[nodiscard]] const Algorithm* algorithm() const {
        if (is_sumokoin()) return find_algorithm("cn/r");
        return other_family().empty() && xmrig_knows(algo) ? find_algorithm(algo) : nullptr;
    }
};

/// XMRig passes over those that have no address.
std::vector<Pool> pools_of(const JsonEditor& editor) {
    const Node* const list = editor.find({"", "pools"});
    std::vector<Pool> pools;
    if (list == nullptr || list->kind != Node::Kind::list) return pools;
    const std::vector<std::string> keys = keys_of(*list);
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const Node* const pool = &list->children[i];
        if (text_in(pool, "url").empty()) continue;
        pools.push_back({keys[i], i + 1, text_in(pool, "url"), text_in(pool, "user"), text_in(pool, "algo"),
                         text_in(pool, "coin"), !is_flag(exact_member(pool, "enabled"), "false")});
    }
    return pools;
}

/// Printable ASCII with no space.
bool is_one_word(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter < 0x7F; });
}

bool is_host_and_port(std::string url) {
    for (const std::string_view scheme : {"stratum+tcp://", "stratum+ssl://"}) {
        if (lower_case(url).starts_with(scheme)) url.erase(0, scheme.size());
    }
    const std::size_t colon = url.find(':', url.starts_with('[') ? url.find(']') : 0);
    if (!is_one_word(url) || colon == 0 || colon == std::string::npos || url.find('/') != std::string::npos)
        return false;
    const std::uint64_t port =
        Node{.kind = Node::Kind::number, .text = url.substr(colon + 1)}.whole_number().value_or(0);
    return port >= 1 && port <= UINT16_MAX;
}

/// With the pool's own keys in XMRig's terms.
Json members_for(const NewPool& pool) {
    Json members{{"url", pool.url}, {"user", pool.wallet}};
    if (!pool.algo.empty()) members["algo"] = find_algorithm_or_coin(pool.algo)->name;
    if (pool.tls) members["tls"] = true;
    return members;
}

/// For a pool that is first already. Its other keys stay.
bool update_pool(RecordedEdit& config, const Pool& old, const NewPool& pool) {
    const Json members = members_for(pool);
    const bool is_own = config.is_own(old.path());
    bool changed = !old.is_enabled && config.change(old.path("enabled"), "true");
    if (!pool.algo.empty() && !old.coin.empty()) changed = config.change(old.path("coin"), "null") || changed;
    for (const auto& [key, is_set] :
         {std::pair{"algo", !old.algo.empty()}, {"tls", is_flag(config.editor.find(old.path("tls")), "true")}}) {
        if (members.contains(key)) {
            changed = config.change(old.path(key), json_line(members.at(key))) || changed;
        } else if (is_own && is_set) {
            changed = config.change(old.path(key), std::nullopt) || changed;
        }
    }
    return changed;
}

void make_list_of_pools(RecordedEdit& config) {
    const Node* const list = config.editor.find({"", "pools"});
    if (list == nullptr || list->kind == Node::Kind::null) {
        config.change({"", "pools"}, config.editor.empty_section("[]"));
    } else if (list->kind != Node::Kind::list) {
        throw config.editor.document().error(*list, "\"pools\" must be a list; put [ and ] around its value");
    }
}

void add_warnings(const Pool& pool, std::vector<std::string>& warnings) {
    const auto warn = [&](const std::string& text) {
        warnings.push_back(fmt::format("pool {}: {}", pool.number, text));
    };
    if (pool.user == no_wallet) {
        warn(fmt::format("{} is no wallet, so nothing would be paid to you; give yours with --pool and --wallet",
                         no_wallet));
    }
    if (const std::optional<std::string> warning = warning_on_name(pool.algo)) warn(*warning);
    const std::string& name = pool.algo.empty() ? pool.coin : pool.algo;
    if (!name.empty() && pool.algorithm() == nullptr && pool.other_family().empty()) {
        warn(fmt::format("XMRig does not know {}, so it cannot log in unless the pool's jobs name their algorithm; {}",
                         in_quotes(name), advice_on_name(name)));
    }
}

}  // namespace

void check_new_pool(const NewPool& pool) {
    if (!is_host_and_port(pool.url)) {
        throw Error{Status::bad_input, "--pool must be HOST:PORT, perhaps after stratum+tcp:// or stratum+ssl://"};
    }
    if (!is_one_word(pool.wallet)) {
        throw Error{Status::bad_input, "--wallet is empty, or holds a space or an odd character; copy it again"};
    }
    if (pool.algo.empty() || find_algorithm_or_coin(pool.algo) != nullptr) return;
    throw Error{Status::bad_input, fmt::format("--algo {} is no algorithm or coin that cnocl algos lists: {}",
                                               in_quotes(pool.algo), advice_on_name(pool.algo))};
}

void put_pool_first(RecordedEdit& config, const NewPool& pool) {
    make_list_of_pools(config);
    const std::vector<Pool> old = pools_of(config.editor);
    const std::string algorithm =
        pool.algo.empty() ? "" : fmt::format(", for {}", find_algorithm_or_coin(pool.algo)->name);
    if (!old.empty() && old.front().url == pool.url && old.front().user == pool.wallet) {
        if (update_pool(config, old.front(), pool))
            config.sentences.push_back(fmt::format("The first pool is brought up to date{}.", algorithm));
        return;
    }

    std::size_t kept = 0;
    for (const Pool& each : old) {
        if (each.user == no_wallet || (each.url == pool.url && config.is_own(each.path()))) {
            config.change(each.path(), std::nullopt);
        } else {
            ++kept;
        }
    }
    config.record.gave_first_pool = config.record.gave_first_pool || kept == 0;

    // The key that it will have, as the first of the list.
    const std::vector<Pool> others = pools_of(config.editor);
    const std::string key = fmt::format("{} #{}", pool.url, std::ranges::count(others, pool.url, &Pool::url));
    Json members = members_for(pool);
    members["keepalive"] = true;
    std::string value = json_text(members, 0);
    value.pop_back();
    config.change({"pools", key}, value, others.empty() ? "" : others.front().key);
    const char* const alone = old.empty() ? "is added" : "takes the place of the one that was there";
    config.sentences.push_back(
        fmt::format("Your pool {}{}.", kept > 0 ? "now comes before the others" : alone, algorithm));
}

void rename_algorithms(RecordedEdit& config) {
    for (const Pool& pool : pools_of(config.editor)) {
        if (pool.algorithm() != nullptr || !pool.other_family().empty()) continue;
        const Algorithm* const by_algo = find_algorithm_or_coin(pool.algo);
        const Algorithm* const by_coin = find_algorithm_or_coin(lower_case(pool.coin) == "ccx" ? "conceal" : pool.coin);
        if (by_algo == nullptr && by_coin == nullptr) continue;
        const std::string& name = by_algo != nullptr ? pool.algo : pool.coin;
        // The misleading name keeps a spelling that XMRig knows, so that it goes on getting its warning.
        const std::string_view known =
            warning_on_name(name) ? "cn/conceal" : (by_algo != nullptr ? by_algo : by_coin)->name;
        config.change(pool.path("algo"), json_line(known));
        if (by_coin != nullptr) config.change(pool.path("coin"), "null");
        config.sentences.push_back(
            fmt::format(R"(Pool {} now has "algo": "{}", since XMRig does not know the name {}.)", pool.number, known,
                        in_quotes(name)));
    }
}

PoolNeeds needs_of_pools(const JsonEditor& config) {
    std::vector<Pool> pools = pools_of(config);
    std::erase_if(pools, [](const Pool& pool) { return !pool.is_enabled; });
    if (pools.empty()) {
        return {
            .warnings = {"the file has no pool that is turned on, so XMRig uses it only with one on its command line; "
                         "to add one, give --pool and --wallet"}};
    }
    PoolNeeds needs{.lacks_wallet = pools.front().user == no_wallet};
    if (std::ranges::none_of(pools, &std::string_view::empty, &Pool::other_family))
        needs.other_family = pools.front().other_family();
    for (const Pool& pool : pools) {
        if (const Algorithm* const algorithm = pool.algorithm()) needs.algorithms.push_back(*algorithm);
        needs.switches_coins = needs.switches_coins || lower_case(pool.url).find("moneroocean") != std::string::npos;
        add_warnings(pool, needs.warnings);
    }
    if (needs.algorithms.size() != pools.size()) needs.algorithms.clear();
    return needs;
}

std::optional<std::string> warning_on_name(std::string_view name) {
    if (find_algorithm(name) != find_algorithm("cn/ccx") || !lower_case(name).ends_with("conceal")) return std::nullopt;
    return fmt::format("{} means cn/ccx, which Conceal left in 2020; to mine Conceal today, use cn/gpu",
                       in_quotes(name));
}

}  // namespace cnocl
