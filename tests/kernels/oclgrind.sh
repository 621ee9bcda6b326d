#!/usr/bin/env bash
# oclgrind.sh TEST_KERNELS: runs shrunken kernels of every base and layout under Oclgrind's race and bounds checks.
set -euo pipefail
if ! command -v oclgrind >/dev/null; then
    echo "SKIPPED: install oclgrind"
    exit 77
fi
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# The compiler turns the portable funnel_shift into an instruction that Oclgrind cannot run, so it gets an equal one.
shift='-Dfunnel_shift(high,low,count)=bitselect(rotate(low,count),rotate(high,count),~0U<<(count))'
XDG_CACHE_HOME=$work CNOCL_TEST_DEVICE=0 oclgrind --build-options "$shift" \
    --data-races --check-api --max-errors 5 --log "$work/log" \
    "$1" --test-case='shrunken: so does every base*' | tee "$work/output"
grep -q '^Testing on .*Oclgrind' "$work/output"

# Oclgrind's findings leave the exit status alone.
cat "$work/log"
[[ ! -s $work/log ]]
