"""What can happen to a rig that is left alone."""

import ctypes
import json
import os
import signal
import subprocess
import time
from pathlib import Path

from rig import CARD, wait_until
from stories import main, start_mining, story

LAUNCH = "clEnqueueNDRangeKernel"
GONE = ({"call": LAUNCH, "effect": "fail"}, {"call": "clCreateContext", "effect": "fail", "code": -2})


@story
def a_lost_card_is_tried_for_ever(rig):
    start_mining(rig)
    rig.play(*GONE)
    rig.wait_for_state("lost")
    assert "device 0 (AMD Radeon HD 7900 Series, 0000:03:00.0) is lost: " in rig.cnocl("status").stderr
    card = rig.status()
    assert (card["hashes_per_s"], card["wrong_hashes"], card["pci"]) == (0, 0, "0000:03:00.0"), card
    assert card["driver_errors"] > 0
    assert min(rig.call_seconds[-2:]) >= 3
    rig.restart()
    rig.wait_for_state("lost")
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
    rig.start()  # As XMRig does for another algorithm.
    wait_until(lambda: rig.status().get("wrong_hashes") and rig.status()["driver_errors"], "the faults are still shown")
    rig.finish(whole=False)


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
def a_radeon_that_started_beside_a_game_grows(rig):
    rig.configure(max_memory_mib=9)
    rig.cards = [dict(CARD, free_mem=3 << 20)]
    rig.play()
    rig.start(batch=16)
    rig.wait_for_winners()
    rig.wait_for_state("mining")
    assert rig.status()["memory_bytes"] <= 3 << 20
    rig.cards = [dict(CARD, free_mem=1 << 30)]
    rig.play()
    wait_until(lambda: rig.status()["memory_bytes"] > 8 << 20, "all the memory is in use")
    rig.finish()


@story
def a_pause_leaves_the_memory_to_a_game(rig):
    rig.configure(max_memory_mib=9)
    rig.cards = [dict(CARD, free_mem=1 << 30)]
    rig.play()
    rig.start(batch=16)
    wait_until(lambda: rig.status()["memory_bytes"] > 8 << 20, "all the memory is in use")
    rig.pause()
    wait_until(lambda: rig.count("contexts") == 0, "the card is free")
    plans = rig.log().count("cn/upx2 on device 0")
    rig.cards = [dict(CARD, free_mem=3 << 20)]
    rig.play()
    wait_until(lambda: rig.log().count("cn/upx2 on device 0") > plans, "the plan fits beside the game")
    rig.resume()
    rig.wait_for_winners()
    assert rig.status()["memory_bytes"] <= 3 << 20
    rig.cards = [dict(CARD, free_mem=1 << 30)]
    rig.play()
    wait_until(lambda: rig.status()["memory_bytes"] > 8 << 20, "all the memory is in use again")
    rig.finish()


@story
def the_host_can_exit_while_the_driver_compiles(rig):
    os.environ["XDG_CACHE_HOME"] = str(rig.folder)
    rig.configure(intensity=8)
    rig.play({"call": "clBuildProgram", "effect": "hang"})
    rig.start()
    wait_until(lambda: rig.count("strikes") > 0, "the compiler hangs")
    # It stands for the destructors of a driver's libraries, which must not run under the compiler.
    libc = ctypes.CDLL(None)
    libc["__cxa_atexit"](libc.abort, None, None)
    rig.pause()
    rig.plugin.release(rig.context)
    assert rig.failure is None, rig.failure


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


def check_pauses(rig, words, hot, cool):
    """Reads only the log and the driver's count of launches, and so works without the status file."""
    pauses = rig.log().count(words)
    rig.set_sensors(**hot)
    wait_until(lambda: rig.log().count(words) > pauses, f"the log says {words}")
    launches = rig.count(LAUNCH)
    time.sleep(3)
    assert rig.count(LAUNCH) == launches
    rig.set_sensors(**cool)
    rig.wait_for_winners()


def check_core_pauses(rig):
    check_pauses(rig, "0000:03:00.0) is at 75 C, and pauses", {"temp1_input": 75000}, {"temp1_input": 50000})


def start_with_limit(rig):
    rig.set_sensors(temp1_input=50000)
    start_mining(rig, stop_celsius=70)


@story
def the_hot_spot_and_the_memory_pause_at_their_own_marks(rig):
    rig.set_sensors(temp1_label="edge", temp1_input=76000, temp1_crit=100000, fan1_input=1500)
    rig.set_sensors(temp2_label="junction", temp2_input=99000, temp2_crit=110000)
    rig.set_sensors(temp3_label="mem", temp3_input=94000, temp3_crit=105000)
    start_mining(rig, stop_celsius=80)
    assert "pauses" not in rig.log()
    check_pauses(rig, "its memory is at 106 C, and pauses", {"temp3_input": 106000}, {"temp3_input": 95000})
    rig.set_sensors(temp2_input=111000)
    rig.wait_for_state("cooling")
    card = rig.status()
    assert [card[key] for key in ("celsius", "hotspot_celsius", "memory_celsius", "fan_rpm")] == [76, 111, 95, 1500]
    assert "its hot spot is at 111 C, and pauses until it has cooled to 100 C" in card["problem"]
    rig.set_sensors(temp2_input=100000)
    rig.wait_for_winners()
    rig.finish(whole=False)


def jam(file, for_writer):
    """Puts a pipe in the file's place, full or empty, and returns its handle once a thread is stuck in it."""

    def is_stuck():
        if not file.is_fifo():  # The miner may have been replacing the file just then.
            os.link(pipe, pipe.with_name("link"))
            pipe.with_name("link").replace(file)
        return sum(os.path.realpath(each) == os.path.realpath(file) for each in Path("/proc/self/fd").iterdir()) > 0

    pipe = file.parent.parent / f"pipe-{file.name}"
    os.mkfifo(pipe)
    handle = os.open(pipe, os.O_RDWR | os.O_NONBLOCK)
    if for_writer:
        os.write(handle, bytes(1 << 20))
    wait_until(is_stuck, f"a thread is stuck in {file.name}")
    return handle


@story
def the_heat_guard_waits_for_no_disk_and_no_other_cards_sensor(rig):
    rig.set_sensors(1, temp1_input=50000)
    start_with_limit(rig)
    other_card = rig.open(1, 8)
    rig.wait_for_state("mining")
    (status_file,) = rig.folder.glob("cnocl/status/*.json")
    jam(rig.sensor("temp1_input", 1), for_writer=False)
    jam(status_file, for_writer=True)
    check_core_pauses(rig)
    status_file.unlink()
    rig.plugin.release(other_card)
    rig.finish(whole=False)


@story
def a_limit_takes_effect_though_the_rest_of_the_edit_does_not_fit(rig):
    rig.set_sensors(temp1_input=50000)
    start_mining(rig)
    rig.configure(intensity=4000000, stop_celsius=70, resume_celsius=80)
    rig.wait_for_log("obeys the new limits")
    rig.restart()
    check_core_pauses(rig)
    rig.finish(whole=False)


@story
def the_core_pauses_at_a_low_critical_mark_and_the_log_has_heat_and_watts(rig):
    rig.set_sensors(temp1_label="edge", temp1_input=63000, temp1_crit=85000, power1_average=115000000)
    start_mining(rig)
    check_pauses(
        rig, "is at 88 C, and pauses until it has cooled to 75 C", {"temp1_input": 88000}, {"temp1_input": 63000}
    )
    wait_until(lambda: rig.status()["hashes_per_s"], "the status has a rate")
    card = rig.status()
    assert card["hashes_per_joule"] == card["hashes_per_s"] / 115, card
    rig.wait_for_log("H/s, 63 C, 115 W; 0 wrong hashes")
    rig.finish(whole=False)


@story
def a_sensor_that_is_stuck_at_zero_counts_as_none(rig):
    rig.set_sensors(temp1_label="edge", temp1_input=0)
    start_mining(rig)
    rig.wait_for_log("has no temperature sensor")
    rig.wait_for_state("mining")
    assert rig.status()["celsius"] is None
    rig.finish()


@story
def the_limits_outlast_a_deleted_config(rig):
    os.environ.update(CNOCL_CONFIG="", XDG_CONFIG_HOME=str(rig.folder))
    rig.config = rig.folder / "cnocl/config.json"
    start_with_limit(rig)
    rig.config.unlink()
    rig.wait_for_log("the cards keep their settings and limits")
    wait_until(lambda: "config.json has been deleted" in (rig.status().get("problem") or ""), "the status says why")
    check_core_pauses(rig)
    rig.finish(whole=False)


@story
def an_unreadable_config_is_read_after_chmod(rig):
    # Root could read the file all the same, so this process gives up its capabilities.
    assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
    rig.set_sensors(temp1_input=75000)
    start_mining(rig)
    config, rig.config = rig.config, rig.folder / "draft.json"
    rig.configure(intensity=8, stop_celsius=70)
    rig.config.chmod(0)
    rig.config.replace(config)
    rig.wait_for_log("Permission denied")
    config.chmod(0o600)
    rig.wait_for_state("cooling")
    rig.set_sensors(temp1_input=50000)
    rig.wait_for_winners()
    rig.finish(whole=False)


@story
def the_status_follows_a_link_whose_folder_a_reboot_removed(rig):
    (rig.folder / "cnocl").mkdir()
    (rig.folder / "cnocl/status").symlink_to(rig.folder / "in-memory")
    start_mining(rig)
    rig.wait_for_state("mining")
    assert list(rig.folder.glob("in-memory/*.json"))
    rig.finish()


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
    rig.config.write_text('{"devices": [\n{"device": 0 "intensity": 8}]}')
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
def the_hosts_own_pause_does_not_end_it(rig):
    start_mining(rig, {"on_lost_device": "exit"})
    rig.play(*GONE)
    rig.wait_for_log("runs nothing")
    rig.pause()
    time.sleep(125)
    rig.call()
    rig.play()
    rig.resume()
    rig.wait_for_winners()
    rig.finish(whole=False)


def restart_for_long(rig):
    for _ in range(40):
        time.sleep(10)
        rig.restart()


@story
def the_host_is_ended(rig):
    start_mining(rig, {"on_lost_device": "exit"})
    rig.wait_for_state("mining")
    rig.play(*GONE)
    restart_for_long(rig)


@story
def the_host_is_ended_for_a_card_that_never_worked(rig):
    rig.configure({"on_lost_device": "exit"}, intensity=8)
    rig.play({"call": LAUNCH, "effect": "skip"})
    rig.start()
    restart_for_long(rig)


main("the_config_is_edited_while_mining")
