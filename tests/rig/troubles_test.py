"""What can happen to a rig that is left alone. Each story runs in a process of its own, and all run at once."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from rig import Rig, wait_until

LAUNCH = "clEnqueueNDRangeKernel"
GONE = ({"call": LAUNCH, "effect": "fail"}, {"call": "clCreateContext", "effect": "fail", "code": -2})
STORIES = {}


def story(function):
    STORIES[function.__name__] = function
    return function


def start_mining(rig, top=None, **keys):
    rig.configure(top, **{"intensity": 8, **keys})
    rig.start()
    rig.wait_for_winners()


@story
def a_lost_card_is_tried_for_ever(rig):
    start_mining(rig)
    rig.play(*GONE)
    rig.wait_for_state("lost")
    assert rig.cnocl("status").returncode == 1
    card = rig.status()
    assert (card["hashes_per_s"], card["wrong_hashes"], card["pci"]) == (0, 0, "0000:03:00.0"), card
    assert card["driver_errors"] > 0
    assert min(rig.call_seconds[-2:]) >= 5
    rig.play()
    rig.wait_for_state("mining")
    rig.wait_for_winners()
    assert "device 0 (Tahiti, 0000:03:00.0) mines again" in rig.log()
    rig.finish(whole=False)


@story
def dropped_launches_and_failed_reads_count_against_nothing(rig):
    start_mining(rig)
    for fault in ({"call": LAUNCH, "effect": "skip"}, {"call": "clEnqueueReadBuffer", "effect": "fail"}):
        rig.play(fault)
        time.sleep(3)
        wait_until(lambda: rig.count("strikes") > 0, "the fault strikes")
        rig.play()
        rig.wait_for_winners()
    assert "falling back" not in rig.log()
    rig.finish()


def check_refusals_change_nothing(rig):
    for _ in range(10):
        rig.play({"call": LAUNCH, "effect": "fail", "code": -4, "times": 1})
        wait_until(lambda: rig.count("strikes") > 0, "memory is refused")
        rig.wait_for_winners()
    assert "going on with" not in rig.log()
    rig.finish()


@story
def single_refusals_leave_a_set_intensity_alone(rig):
    start_mining(rig)
    check_refusals_change_nothing(rig)


@story
def single_refusals_leave_an_automatic_intensity_alone(rig):
    rig.configure(max_memory_mib=5)
    rig.start()
    rig.wait_for_winners()
    check_refusals_change_nothing(rig)


@story
def a_step_down_is_undone(rig):
    rig.configure(max_memory_mib=9)
    rig.play({"call": "clCreateBuffer", "effect": "fail", "code": -4, "above_bytes": 5 << 20})
    rig.start(batch=32)
    rig.wait_for_log("going on with")
    rig.play()
    rig.wait_for_log("is back at full speed, with 2 streams of intensity 32")
    wait_until(lambda: rig.status()["memory_bytes"] > 8 << 20, "all the memory is in use")
    rig.finish()


@story
def a_log_that_nobody_reads_stops_nothing(rig):
    del os.environ["CNOCL_LOG_FILE"]
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    filled = os.write(writer, bytes(1 << 20))
    os.set_blocking(writer, True)
    own_stderr = os.dup(2)
    os.dup2(writer, 2)
    try:
        start_mining(rig)
        rig.play({"call": LAUNCH, "effect": "fail", "times": 1})
        wait_until(lambda: rig.count("strikes") > 0, "the fault strikes")
        rig.wait_for_winners()
        os.read(reader, filled)
        assert b"cnocl: " in os.read(reader, 1000)
        os.close(reader)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        rig.play({"call": LAUNCH, "effect": "fail", "times": 1})
        wait_until(lambda: rig.count("strikes") > 0, "the fault strikes")
        rig.wait_for_winners()
    finally:
        os.dup2(own_stderr, 2)
    rig.finish()


def check_hang_ends(rig, call):
    start_mining(rig)
    rig.configure(intensity=8, deadline_ms=8000)  # Only now, since PoCL compiles during a kernel's first launch.
    wait_until(lambda: rig.log().count("from the config") == 2, "the config is read")
    rig.wait_for_winners()
    rig.play({"call": call, "effect": "hang", "times": 1})
    rig.wait_for_log("stopped answering")
    if call == LAUNCH:
        rig.wait_for_winners()  # In a new context, while the old one still hangs.
    else:
        rig.wait_for_state("lost")
    rig.play()
    rig.wait_for_winners()
    wait_until(lambda: rig.count("contexts") == 1, "the abandoned context is freed")
    rig.finish(whole=False)


@story
def a_hung_launch_is_left_behind_and_freed(rig):
    check_hang_ends(rig, LAUNCH)


@story
def a_hung_call_ends(rig):
    check_hang_ends(rig, "clEnqueueReadBuffer")


@story
def a_suspended_miner_goes_on(rig):
    start_mining(rig)
    rig.configure(intensity=8, deadline_ms=8000)
    wait_until(lambda: rig.log().count("from the config") == 2, "the config is read")
    rig.wait_for_winners()
    subprocess.run(["sh", "-c", f"kill -STOP {os.getpid()}; sleep 12; kill -CONT {os.getpid()}"], check=True)
    rig.wait_for_winners()
    rig.finish(whole=False)


@story
def a_host_that_is_short_is_named(rig):
    start_mining(rig)
    rig.play({"call": LAUNCH, "effect": "fail", "code": -6})
    rig.wait_for_log("the computer is short of memory")

    libc, attributes = ctypes.CDLL(None), ctypes.create_string_buffer(256)
    libc.pthread_attr_init(attributes)

    def set_default_stack(size):
        assert libc.pthread_attr_setstacksize(attributes, ctypes.c_size_t(size)) == 0
        assert libc.pthread_setattr_default_np(attributes) == 0

    set_default_stack(1 << 60)
    rig.play()
    rig.wait_for_log("the computer is short of threads")
    set_default_stack(8 << 20)
    rig.wait_for_winners()
    assert "overclock" not in rig.log()
    assert "falling back" not in rig.log()
    rig.finish(whole=False)


@story
def a_hot_card_pauses(rig):
    nvml = ctypes.CDLL(os.environ["FAKE_NVML"])
    start_mining(rig, stop_celsius=70)
    nvml.fake_nvml_set_celsius(70)
    rig.wait_for_state("cooling")
    assert (rig.status()["celsius"], rig.status()["watts"], rig.status()["fan_percent"]) == (70, 312.5, None)
    metrics = rig.cnocl("status", "--prometheus").stdout
    assert 'algo="cn/upx2",state="cooling"} 1\n' in metrics
    assert "cnocl_fan_percent{" not in metrics
    nvml.fake_nvml_set_celsius(60)
    rig.wait_for_state("mining")
    rig.wait_for_winners()
    rig.finish(whole=False)


@story
def what_is_worth_knowing_is_said_once(rig):
    start_mining(rig, stop_celsius=70)
    rig.wait_for_log("has no temperature sensor")
    rig.wait_for_winners()
    assert rig.log().count("has no temperature sensor") == 1
    assert rig.log().count("device 1 (Tahiti, 0000:04:00.0) is idle") == 1
    rig.wait_for_state("mining")
    tuner = rig.cnocl("autotune", "--algo", "cn/upx2", "--device", "0", "--seconds", "3", "--no-save")
    assert f"in use by a miner (process {os.getpid()})" in tuner.stderr
    rig.finish()


@story
def the_config_is_edited_while_mining(rig):
    start_mining(rig)
    rig.configure(intensity=16)
    wait_until(lambda: rig.status()["memory_bytes"] > 4 << 20, "the new intensity is in use")
    (rig.folder / "config.json").write_text('{"devices": [\n{"device": 0 "intensity": 8}]}')
    rig.wait_for_log("config.json, line 2: a comma is missing")
    rig.configure(intensity=4000000)
    rig.wait_for_log('"intensity" 4000000 needs')
    rig.wait_for_winners()
    assert rig.status()["memory_bytes"] > 4 << 20
    rig.finish()


@story
def a_card_is_tuned_while_it_mines(rig):
    pinned = {"layout": "contiguous", "chunk_bytes": 64, "aes_order": "column", "lanes": 1, "registers": 0}
    pinned |= {"tables": "two", "fill_tables": "four", "fill_worksize": 8, "vendor_paths": True}
    start_mining(rig, autotune=True, autotune_seconds=40, **pinned)
    rig.wait_for_state("tuning")
    rig.wait_for_log("tuned cn/upx2 to")
    (result,) = json.loads(rig.cnocl("tuned", "list", "--json").stdout)["results"]
    assert (result["settings"]["intensity"], result["devices"]) == (8, [0, 1])
    rig.finish()


@story
def the_host_is_ended(rig):
    start_mining(rig, {"on_lost_device": "exit"})
    rig.wait_for_state("mining")
    rig.play(*GONE)
    time.sleep(400)


def run_story(name):
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        result = subprocess.run([sys.executable, "-B", __file__, name, folder], capture_output=True, check=False)
        with open(f"{folder}/log") as file:
            log = file.read()
        passed = result.returncode == 0
        if name == "the_host_is_ended":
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


def main():
    if len(sys.argv) == 3:
        return STORIES[sys.argv[1]](Rig(sys.argv[2]))
    names = sys.argv[1:] or list(STORIES)
    first = "the_config_is_edited_while_mining"
    results = [run_story(first)] if first in names else []  # Alone, so that the kernels are compiled only once.
    with ThreadPoolExecutor(len(STORIES)) as pool:
        results += pool.map(run_story, [name for name in names if name != first])
    sys.exit(0 if all(results) else 1)


main()
