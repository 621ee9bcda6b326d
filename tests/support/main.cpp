#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>

#include "tests/support/vectors.hpp"

namespace {

constexpr int skip_status = 77;
unsigned cases_run = 0;

/// Counts the cases that ran, so that a filter matching none cannot pass.
struct CaseCounter : doctest::IReporter {
    explicit CaseCounter(const doctest::ContextOptions& /*options*/) {}
    void test_case_start(const doctest::TestCaseData& /*data*/) override { ++cases_run; }
    void report_query(const doctest::QueryData& /*data*/) override { ++cases_run; }
    void test_run_start() override {}
    void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
    void test_case_reenter(const doctest::TestCaseData& /*data*/) override {}
    void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
    void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
    void subcase_start(const doctest::SubcaseSignature& /*signature*/) override {}
    void subcase_end() override {}
    void log_assert(const doctest::AssertData& /*data*/) override {}
    void log_message(const doctest::MessageData& /*data*/) override {}
    void test_case_skipped(const doctest::TestCaseData& /*data*/) override {}
};

}  // namespace

REGISTER_LISTENER("case counter", 1, CaseCounter);

int main(int argc, char** argv) {
    const int status = doctest::Context{argc, argv}.run();
    if (status != 0) return status;
    if (cases_run == 0) {
        std::puts("No test case ran.");
        return 1;
    }
    return cnocl::test::anything_skipped() ? skip_status : 0;
}
