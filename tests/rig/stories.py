"""Runs a file's stories about a rig. Each runs in a process of its own, and all run at once."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from rig import Rig

STORIES = {}


def story(function):
    STORIES[function.__name__] = function
    return function


def start_mining(rig, top=None, **keys):
    rig.configure(top, **{"intensity": 8, **keys})
    rig.start()
    rig.wait_for_winners()


def run_story(name):
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        result = subprocess.run([sys.executable, "-B", sys.argv[0], name, folder], capture_output=True, check=False)
        with open(f"{folder}/log") as file:
            log = file.read()
        passed = result.returncode == 0
        if name.startswith("the_host_is_ended"):
            passed = result.returncode == 1 and "has been down for two minutes" in log
            passed = passed and time.monotonic() - start >= 120
        # That process died with its status file in place.
        env = {**os.environ, "XDG_DATA_HOME": folder}
        status = subprocess.run([os.environ["CNOCL_COMMAND"], "status"], env=env, capture_output=True, check=False)
        passed = passed and status.returncode == 1 and b"no miner" in status.stderr
        print(f"{'passed' if passed else 'FAILED'} in {time.monotonic() - start:.0f} s: {name}", flush=True)
        if not passed:
            print(f"status {result.returncode}\n{result.stderr.decode(errors='replace')}{log}", flush=True)
        return passed


def main(first):
    if len(sys.argv) == 3:
        return STORIES[sys.argv[1]](Rig(sys.argv[2]))
    names = sys.argv[1:] or list(STORIES)
    results = [run_story(first)] if first in names else []  # Alone, so that the kernels are compiled only once.
    with ThreadPoolExecutor(len(STORIES)) as pool:
        results += pool.map(run_story, [name for name in names if name != first])
    sys.exit(0 if all(results) else 1)
