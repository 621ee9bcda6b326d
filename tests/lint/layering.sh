#!/usr/bin/env bash
# The layering check refuses each kind of include that runs upwards, sideways or in a cycle, and no other.
set -euo pipefail
check=$1
tree=$(mktemp -d)
trap 'rm -r "$tree"' EXIT
cd "$tree"

failures=0
# expect FILE INCLUDE MESSAGE: the check of a file with that one line fails with the message, or passes if it is empty.
expect() {
    local output status=0 wanted_status=$((${#3} > 0))
    mkdir -p "$(dirname "$1")"
    echo "$2" >"$1"
    output=$("$check" "$1") || status=$?
    if ((status != wanted_status)) || [[ $output != *"$3"* ]]; then
        echo "$1 with $2: wanted \"$3\", got status $status and \"$output\""
        failures=$((failures + 1))
    fi
}

expect backend/engine/a.cpp '#include "backend/engine/a.hpp"' ''
expect backend/engine/a.cpp '#include "support/error.hpp"' ''
expect backend/engine/a.cpp '#include <CL/opencl.hpp>' ''
expect backend/core/a.cpp '#include <vector>' ''
expect cli/a.cpp '#include "autotune/children/a.hpp"' ''
expect examples/a.c '#include <cnocl/cnocl.h>' ''
expect tests/a/a.cpp '#include "cli/command.hpp"' ''

expect backend/core/a.hpp '#include "backend/engine/a.hpp"' 'a.hpp:1: backend/core may not include from backend/engine'
expect backend/core/a.hpp ' #  include <backend/engine/a.hpp>' 'may not include from backend/engine'
expect backend/core/a.hpp '#include "../engine/a.hpp"' 'may not include from backend/engine'
expect backend/core/a.hpp '#include <CL/cl.h>' 'may not include from OpenCL'
expect backend/reference/a.cpp '#include "backend/plan/a.hpp"' 'may not include from backend/plan'
expect backend/xmrig/a.cpp '#include "autotune/children/a.hpp"' 'may not include from autotune/children'
expect opencl/runtime/a.cpp '#include "backend/core/job.hpp"' 'may not include from backend/core'
expect autotune/children/a.cpp '#include "cli/command.hpp"' 'may not include from cli'
expect cli/a.cpp '#include "tests/support/vectors.hpp"' 'may not include from tests'
expect examples/a.c '#include "backend/engine/worker.hpp"' 'may not include from backend/engine'
expect backend/new/a.cpp '' 'belongs to no layer'

# The files written so far stay, so each of these adds to the ones before it.
expect support/a.cpp '#include "support/b.hpp"' ''
expect support/b.hpp '#include "support/c.hpp"' ''
expect support/b.cpp '#include "support/b.hpp"' ''
expect support/c.hpp '#include "support/b.hpp"' 'support/c.hpp:1 includes support/b.hpp'
expect support/c.hpp '' ''
expect support/b.cpp '#include "support/a.hpp"' 'support/b.cpp:1 includes support/a.hpp'
expect support/b.cpp '' ''
expect support/c_posix.cpp '#include "support/a.hpp"' 'include cycle'

exit $((failures > 0))
