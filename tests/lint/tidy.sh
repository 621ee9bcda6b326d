#!/usr/bin/env bash
# scripts/tidy.py reports a finding in any of the joined sources at its own file and line, and none in clean sources.
set -euo pipefail
if ! command -v clang-tidy-14 >/dev/null; then
    echo "SKIPPED: install clang-tidy-14"
    exit 77
fi
tidy=$1 compiler=$2
tree=$(realpath "$(mktemp -d)")
trap 'rm -r "$tree"' EXIT
cd "$tree"
export XDG_CACHE_HOME=$tree

mkdir Unity
printf '#include "%s"\n' "$tree/a.cpp" "$tree/b.cpp" >Unity/unity.cxx
echo "[{\"file\": \"$tree/Unity/unity.cxx\", \"command\": \"$compiler -Wall -o unity.o\"}]" >compile_commands.json
printf '#include <cstddef>\nint a();\n' >a.cpp
printf '#include <cstddef>\nint b();\n' >b.cpp
"$tidy" --build . a.cpp b.cpp

cat >>b.cpp <<'END'
#include <cstddef>
const int unused = 1;
int c(int x) { if (x > 0) return 1; else return 2; }
END
if output=$("$tidy" --build . a.cpp b.cpp); then
    echo "The faults were not found: $output"
    exit 1
fi
echo "$output"
for finding in 3:.*duplicate-include 4:.*unused-const-variable 5:.*else-after-return; do
    grep -q "^$tree/b.cpp:$finding" <<<"$output"
done
