#!/usr/bin/env python3
"""Mines through the library with a real XMRig, against a test pool on 127.0.0.1, and judges the run.

The pool program takes --port, --algo, --difficulty, --seconds, --job-seconds, --summary FILE and --run COMMAND...;
it starts the miner, copies its output to standard error, and writes a JSON summary of the shares.
A stock XMRig also connects to its authors' donation pool during long runs.
Exit status: 0 passed, 1 failed, 77 no miner or no pool was given.
"""

import argparse
import json
import math
import os
import re
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# MoneroOcean's fork times every algorithm before it connects, unless it has a figure for each of these.
TIMED_BY_FORK = (
    "cn/r cn-lite/1 cn-pico cn/ccx cn/gpu cn-heavy/xhv argon2/chukwav2 kawpow ghostrider flex "
    "rx/0 rx/graft rx/arq panthera"
)

# XMRig's own check takes a wrong square root once in so many iterations of these algorithms.
ITERATIONS_PER_MINER_FAULT = 6400 * 524288
SQUARE_ROOTS = {
    "cn/2": 524288,
    "cn/half": 262144,
    "cn/rwz": 393216,
    "cn/zls": 393216,
    "cn/double": 1048576,
    "cn-pico": 65536,
    "cn-pico/tlo": 65536,
    "cn/upx2": 16384,
}

SPEED = re.compile(r"speed 10s/60s/15m ([\d.]+) \S+ \S+ ([kKM]?)H/s")
UNITS = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def miner_config(args: argparse.Namespace, port: int) -> Json:
    cuda = {"enabled": True, "loader": str(args.library.resolve()), "nvml": False}
    if args.command:
        printed = subprocess.check_output([args.command, "config", "xmrig", "--library", args.library])
        cuda = json.loads(printed)["cuda"]
    return {
        "autosave": False,
        "watch": False,
        "colors": False,
        "print-time": 2,
        "donate-level": 0,
        "http": {"enabled": False},
        "cpu": {"enabled": False},
        "opencl": {"enabled": False},
        "cuda": cuda,
        "algo-perf": dict.fromkeys(TIMED_BY_FORK.split(), 1.0),
        "algo-min-time": 0,
        "pools": [{"url": f"127.0.0.1:{port}", "user": "test"}],
    }


def mine(args: argparse.Namespace) -> tuple[Json, str]:
    """The pool's summary, and the log of the miner and the library."""
    with tempfile.TemporaryDirectory() as folder:
        config, summary = Path(folder, "config.json"), Path(folder, "summary.json")
        port = free_port()
        config.write_text(json.dumps(miner_config(args, port)))
        command = [args.pool, "--algo", args.algo, "--difficulty", args.difficulty, "--seconds", args.seconds]
        command += ["--job-seconds", args.job_seconds, "--summary", summary, "--port", port]
        command += ["--run", args.miner, "--config", config]
        log = subprocess.run(list(map(str, command)), stderr=subprocess.PIPE, errors="replace", check=False).stderr
        if not summary.exists():
            sys.exit(f"the pool wrote no summary:\n{log}")
        return json.loads(summary.read_text()), log


def explained_errors(summary: Json) -> int:
    """How many compute errors the miner's own fault exceeds in only one run of a thousand."""
    algorithms = [summary["jobs"].get(share["job_id"], {}).get("algo") for share in summary["shares"]]
    mean = sum(SQUARE_ROOTS.get(name, 0) for name in algorithms) / ITERATIONS_PER_MINER_FAULT
    count, chance, at_most = 0, math.exp(-mean), math.exp(-mean)
    while at_most < 0.999:
        count += 1
        chance *= mean / count
        at_most += chance
    return count


def judge_rate(summary: Json, log: str) -> tuple[str, bool]:
    """Compares the rate that the miner shows with the rate that its shares prove."""
    shown = [float(number) * UNITS[unit] for number, unit in SPEED.findall(log)]
    times = [share["seconds"] for share in summary["shares"] if share["status"] == "accepted"]
    # Shares come in bursts, a call's worth at a time, and the first burst's work lies before it.
    later = [time for time in times if time > times[0] + 0.25]
    if not shown or len(later) < 25:
        return "too few shares or rate lines to compare; mine longer or lower the difficulty", False
    proved = len(later) * summary["difficulty"] / (later[-1] - times[0])
    rate = statistics.median(shown)
    tolerance = 0.05 + 3.5 / math.sqrt(len(later))
    fits = abs(proved / rate - 1) <= tolerance
    return f"shown {rate:.0f} H/s, shares prove {proved:.0f} (allowed: {tolerance:.0%} apart)", fits


def judge(args: argparse.Namespace, summary: Json, log: str) -> tuple[str, bool]:
    errors, allowed = log.count("COMPUTE ERROR"), explained_errors(summary)
    ending = summary["miner"]
    line = ", ".join(f"{summary[status]} {status}" for status in ("accepted", "stale", "rejected", "duplicate"))
    line += f", {errors} compute errors (the miner's own fault explains {allowed}), {len(summary['jobs'])} jobs"
    passed = summary["accepted"] > 0 and summary["rejected"] + summary["duplicate"] == 0 and errors <= allowed
    # XMRig frees its connection on the way out, and then submits any winner that it was still checking.
    known_crash = ending["exit_status"] == -signal.SIGSEGV and "stopped (" in log.partition("exiting")[2]
    if known_crash:
        line += ", the miner crashed after releasing the library (as it does if a share is being checked)"
    if ending["ended"] != "on request" or (ending["exit_status"] != 0 and not known_crash) or "cnocl: error" in log:
        return f"{line}; the library logged an error or the miner ended badly: {ending}", False
    if args.job_seconds:
        return line, passed
    rates, fits = judge_rate(summary, log)
    return f"{line}; {rates}", passed and fits


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--miner", default=os.environ.get("CNOCL_MINER"), help="XMRig or a fork (default: $CNOCL_MINER)")
    add("--pool", default=os.environ.get("CNOCL_POOL"), help="the pool program (default: $CNOCL_POOL)")
    add("--library", type=Path, default=Path("build/libcnocl.so"))
    add("--command", help="the cnocl command, to mine with its `config xmrig` and not with generated profiles")
    add("--algo", default="cn/upx2", help="an algorithm's own name; with commas, one for each job in turn")
    add("--difficulty", type=int, default=20, help="about a tenth of the hash rate suits (default: 20)")
    add("--seconds", type=float, default=40)
    add("--job-seconds", type=float, default=0, help="0, the default, is a steady job, whose rate is checked")
    add("--log", type=Path, help="keep the miner's output here")
    args = parser.parse_args()
    if not args.miner or not args.pool:
        print("SKIPPED: give --miner and --pool, or set CNOCL_MINER and CNOCL_POOL")
        return 77

    summary, log = mine(args)
    line, passed = judge(args, summary, log)
    if args.log:
        args.log.write_text(log)
    if not passed:
        print(log[-6000:], file=sys.stderr)
    print(f"{'PASS' if passed else 'FAIL'} {args.algo}: {line}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
