// The command as users run it, with real child processes on a real device.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <thread>

#include "autotune/children/child.hpp"
#include "autotune/search/journal.hpp"
#include "backend/mining/status_file.hpp"
#include "backend/plan/tuned.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "tests/autotune/fixtures.hpp"
#include "tests/support/device.hpp"

namespace cnocl::autotune::test {
namespace {

using namespace std::chrono_literals;

constexpr auto long_enough = 10min;

/// Flags that pin every knob that changes a kernel, but for worksize. PoCL compiles inside a kernel's first launch,
/// which on a busy machine can outlast the usual deadline.
std::string few_builds() {
    std::string flags = "--algo cn/upx2 --deadline-ms 600000";
    for (const Knob& knob : knobs()) {
        if (knob.candidates.empty() || knob.key == "worksize") continue;
        flags += fmt::format(" --{} {}", knob.key, value_text(knob, Candidate{}.get(knob)));
    }
    return flags;
}

/// With nothing to compare, the search is finished however busy the machine is.
std::string one_candidate() {
    return "--streams 1 --intensity 6 --worksize 2 " + few_builds();
}

/// A user with a config and a data folder of their own.
struct User {
    std::string variables;
    Scratch home;

    /// The child's output is the command's process id, then its standard error.
    [[nodiscard]] os::Child start(const std::string& arguments) const {
        const std::string script = fmt::format(
            R"(echo $$; cd "$1"; XDG_CONFIG_HOME="$1" XDG_DATA_HOME="$1" {} exec "$0" {} >out)", variables, arguments);
        return {"/bin/sh", {"-c", script, CNOCL_COMMAND, home.path().string()}};
    }

    [[nodiscard]] std::string output() const { return read_file(home / "out", 1U << 24U); }

    [[nodiscard]] Json run(const std::string& arguments) const {
        os::Child child = start(arguments + " --json");
        const std::optional<int> status = child.wait(long_enough);
        INFO(child.output());
        REQUIRE(status == 0);
        return Json::parse(output());
    }

    [[nodiscard]] std::vector<Trial> trials() const {
        std::error_code none_yet;
        const std::filesystem::directory_iterator journals{home / "cnocl" / "journals", none_yet};
        const std::vector<TuningRun> runs =
            journals == end(journals) ? std::vector<TuningRun>{} : Journal{journals->path()}.read();
        return runs.empty() ? std::vector<Trial>{} : runs.back().trials;
    }

    /// The journal shows the candidate under way as crashed, so only these are sure to stay.
    [[nodiscard]] std::vector<Trial> timed_trials() const {
        std::vector<Trial> timed = trials();
        std::erase_if(timed, [](const Trial& trial) { return trial.status != TrialStatus::ok; });
        return timed;
    }
};

/// The mean rate of that candidate's final trials in the command's output, or of its full ones if it had no final.
double mean_rate(const Json& output, const char* candidate) {
    std::map<std::string, std::vector<double>> rates;
    for (const Json& trial : output["trials"]) {
        if (trial["status"] == "ok" && candidate_from_json(trial) == candidate_from_json(output[candidate]))
            rates[trial["stage"]].push_back(trial["hashes_per_s"]);
    }
    const std::vector<double>& counted = rates.contains("final") ? rates["final"] : rates["full"];
    return std::accumulate(counted.begin(), counted.end(), 0.0) / static_cast<double>(counted.size());
}

struct ProcessState {
    std::string state;  ///< Empty if there is no such process.
    int parent = 0;

    explicit ProcessState(const std::string& process) {
        std::string id_and_name;
        std::ifstream stat{"/proc/" + process + "/stat"};
        std::getline(stat, id_and_name, ')') >> state >> parent;
    }
};

bool ends_soon(const std::string& process) {
    for (int tries = 0; tries < 3000; ++tries, std::this_thread::sleep_for(10ms)) {
        if (const std::string state = ProcessState{process}.state; state.empty() || state == "Z") return true;
    }
    return false;
}

std::vector<std::string> children_of(int parent) {
    std::vector<std::string> children;
    for (const auto& entry : std::filesystem::directory_iterator{"/proc"}) {
        if (ProcessState{entry.path().filename()}.parent == parent) children.push_back(entry.path().filename());
    }
    return children;
}

}  // namespace

TEST_CASE("a child's status and output come back, and it ends with its owner") {
    os::Child talker{"/bin/sh", {"-c", "yes | head -c 300000; echo \"$0\" >&2; exit 3", "two words"}};
    CHECK(talker.wait(long_enough) == 3);
    CHECK(talker.output().ends_with("y\ntwo words\n"));
    CHECK(talker.output().size() < 300000);
    CHECK(os::Child{"/bin/sh", {"-c", "kill -SEGV $$"}}.wait(long_enough) == 128 + SIGSEGV);
    CHECK(os::Child{"/no/such/program", {}}.wait(long_enough) == 127);

    std::optional<os::Child> sleeper{std::in_place, "/bin/sh",
                                     std::vector<std::string>{"-c", "sleep 600 & echo $!; wait"}};
    while (sleeper->output().empty()) REQUIRE_FALSE(sleeper->wait(10ms));
    const std::string grandchild = std::to_string(std::stoi(sleeper->output()));
    sleeper.reset();
    CHECK(ends_soon(grandchild));
}

TEST_CASE("bad arguments are refused before any trial") {
    const User user{};
    const std::map<std::string, std::string> refusals{
        {"--algo cn/2 --seconds 0.5", "too small a budget for one trial"},
        {"--algo cn/2 --seconds nan", "--seconds"},
        {"--algo cn/2,cn/9", "cn/9"},
        {"--algo cn/2 --layout strided,diagonal", "one of contiguous, strided, chunked"},
        {"--algo cn/2 --intensity 4 --worksize 8", "intensity must be at least worksize"},
        {"--algo cn/2 --report .", "cannot write the report"},
        {"--algo cn/2 --sweep", "too many to sweep"},
    };
    for (const auto& [arguments, message] : refusals) {
        os::Child child = user.start("autotune " + arguments);
        CHECK(child.wait(long_enough) == 2);
        CHECK_MESSAGE(child.output().find(message) != std::string::npos, child.output());
    }
    CHECK(user.trials().empty());
}

TEST_CASE("bench, check --seconds and autotune warn of a miner that holds the card, which stays untuned" *
          doctest::test_suite("slow")) {
    const User user{};
    const StatusFile miner{user.home / "cnocl" / "status"};
    const auto warns = [&](const std::string& arguments) {
        miner.write({status_of(cnocl::test::test_device().description, "mining", "")});
        os::Child command = user.start(arguments);
        REQUIRE_MESSAGE(command.wait(long_enough) == 0, command.output());
        return command.output().find("is in use by a miner") != std::string::npos;
    };
    CHECK(warns("bench --algo cn/upx2 --seconds 0.1"));
    CHECK(warns("check --algo cn/upx2 --seconds 1"));
    CHECK(warns("autotune " + one_candidate()));
    CHECK(user.output().find("A miner was using the card") != std::string::npos);
    CHECK(load_tuned(user.home / "cnocl" / "tuned.json").empty());
}

TEST_CASE("a trial never runs on another device that has taken its card's index") {
    os::Child child{CNOCL_COMMAND, child_arguments({big_card(), algorithm_named("cn/upx2"), plain})};
    REQUIRE(child.wait(long_enough).has_value());
    const ChildNews news = find_news(child.output()).value();
    CHECK(news.trials == 0);
    CHECK_MESSAGE(news.failure.find("is no longer there") != std::string::npos, child.output());
}

// The bad driver also spoils the variable that loads it, so this shows that children get the first environment.
TEST_CASE("a fastest-but-wrong, a crashing and a hanging candidate are recorded, and none wins" *
          doctest::test_suite("slow")) {
    const User user{"OPENCL_LAYERS='" BAD_DRIVER "'"};
    const Json result =
        user.run("autotune --seconds 600 --sweep --streams 1 --intensity 32 --worksize 2,4,8,16,32 " + few_builds());
    REQUIRE(result["device"]["device_type"] == "GPU");  // The loader passes over a layer that it cannot load.

    std::map<std::uint32_t, std::set<std::string>> statuses;
    for (const Json& trial : result["trials"])
        statuses[trial["settings"]["worksize"]].insert(trial["status"].get<std::string>());
    CHECK(statuses ==
          decltype(statuses){{2, {"ok"}}, {4, {"wrong"}}, {8, {"wrong"}}, {16, {"crashed"}}, {32, {"timeout"}}});
    CHECK(result["default"]["status"] == "wrong");
    CHECK(result["best"]["settings"]["worksize"] == 2);
}

TEST_CASE("a killed tuner takes its hanging trial with it" * doctest::test_suite("slow")) {
    const User user{"OPENCL_LAYERS='" BAD_DRIVER "'"};
    os::Child command = user.start("autotune --worksize 32 " + few_builds());
    while (command.output().find("trial 1") == std::string::npos) REQUIRE_FALSE(command.wait(100ms));
    const int tuner = std::stoi(command.output());
    const std::vector<std::string> trials = children_of(tuner);
    REQUIRE(trials.size() == 1);
    kill(tuner, SIGKILL);
    CHECK(ends_soon(trials.front()));
}

TEST_CASE("a run resumes after a kill and after Ctrl-C" * doctest::test_suite("slow")) {
    const User user{};
    const std::string arguments = "autotune --worksize 2 " + few_builds();
    std::vector<Trial> kept;
    for (const int signal : {SIGKILL, SIGINT}) {
        os::Child command = user.start(arguments);
        while (user.timed_trials().size() < kept.size() + 2)
            REQUIRE_FALSE_MESSAGE(command.wait(20ms), command.output());
        kill(std::stoi(command.output()), signal);
        CHECK(command.wait(long_enough) == (signal == SIGINT ? 1 : 128 + SIGKILL));
        kept = user.timed_trials();
        CHECK(load_tuned(user.home / "cnocl" / "tuned.json").empty());
    }

    const std::size_t in_journal = user.trials().size();
    const Json result = user.run(arguments + " --seconds 30 --report report.html");
    CHECK(result["resumed_trials"] == in_journal);
    const std::vector<Trial> timed = user.timed_trials();
    REQUIRE(timed.size() > kept.size());
    CHECK(std::equal(kept.begin(), kept.end(), timed.begin()));
    CHECK(result["trials"].size() == user.trials().size());
    CHECK(result["best"]["hashes_per_s"].get<double>() == doctest::Approx(mean_rate(result, "best")));
    CHECK(result["default"]["hashes_per_s"].get<double>() == doctest::Approx(mean_rate(result, "default")));
    CHECK(result["saved"] == (result["finished"] == true || result["best"] != result["default"]));
    CHECK(result["default"]["hashes_per_s"] > 0);
    CHECK(read_file(user.home / "report.html", 1U << 24U).find("<svg") != std::string::npos);
}

TEST_CASE("a winner is in use once the config's lines that it names are gone, and until it is forgotten" *
          doctest::test_suite("slow")) {
    const User user{};
    replace_file(user.home / "imported.json", "{\"threads\": [\n{\"device\": 0, \"intensity\": 8}]}");
    const Json result = user.run("autotune --config imported.json " + one_candidate());
    CHECK(result["lines_to_delete"] == Json{R"(line 2: "intensity")"});
    CHECK(load_tuned(user.home / "cnocl" / "tuned.json").at(0).tuning.hashes_per_s == result["best"]["hashes_per_s"]);
    CHECK_FALSE(std::filesystem::exists(user.home / "cnocl" / "config.json"));

    const Json plan = user.run("plan --algo cn/upx2");
    CHECK(plan["threads"].size() == result["best"]["streams"]);
    CHECK(plan["threads"][0]["intensity"] == result["best"]["settings"]["intensity"]);
    CHECK(plan.dump().find("\"tuned\"") != std::string::npos);

    replace_file(user.home / "pasted.json", Json{{"threads", result["threads"]}}.dump());
    CHECK(user.run("tuned forget --algo cn/upx2")["results"].size() == 1);
    CHECK(user.run("tuned list")["results"].empty());
    CHECK(user.trials().empty());
    CHECK(user.run("plan --algo cn/upx2 --config pasted.json")["defines"] == plan["defines"]);
}

}  // namespace cnocl::autotune::test
