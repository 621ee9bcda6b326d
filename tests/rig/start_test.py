"""How a miner starts on a real rig: in the background, with an old config, before its driver, or with a card gone."""

import json
import os
import sys
import traceback
from ctypes import CFUNCTYPE, c_char_p, c_int32, c_uint32, c_void_p
from pathlib import Path

from rig import CARDS, SETTINGS, UPX2, wait_until
from stories import main, start_mining, story


def cards_in_status(rig, exit_status):
    result = rig.cnocl("status", "--json")
    return json.loads(result.stdout)["devices"] if result.returncode == exit_status else []


def wait_for_problem(rig, state, words):
    def is_shown():
        return any(card["state"] == state and words in card["problem"] for card in cards_in_status(rig, 1))

    wait_until(is_shown, f"the status fails, with a card that is {state}: {words}")


def remember_cards(rig):
    """As any earlier start of the miner does too."""
    (rig.folder / "xmrig.json").write_text("{}")
    assert rig.cnocl("setup", rig.folder / "xmrig.json").returncode == 0


@story
def it_mines_in_the_background_and_logs_to_the_callback(rig):
    lines = []
    callback = CFUNCTYPE(None, c_void_p, c_int32, c_char_p)(lambda _user, _level, text: lines.append(text))
    rig.plugin.cnocl_set_log_callback(callback, None)
    rig.configure(intensity=8)
    os.chdir(rig.folder)
    os.environ["CNOCL_CONFIG"] = rig.config.name
    assert rig.plugin.deviceCount() == 2
    probe = c_void_p(rig.plugin.alloc(0, 0, 0))
    assert rig.plugin.deviceInfo(probe, -1, -1, UPX2, -1)
    assert "libpocl" not in Path("/proc/self/maps").read_text()

    if child := os.fork():
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    try:
        os.chdir("/")  # As older releases of XMRig do.
        rig.start()
        rig.wait_for_winners()
        rig.wait_for_state("mining")
        wait_until(lambda: any(b"cn/upx2 on device 0" in line for line in lines), "the callback gets the plan")
        rig.finish()
        os._exit(0)
    except AssertionError:
        traceback.print_exc()
        os._exit(1)


@story
def a_driver_that_was_started_before_the_fork_is_shown(rig):
    rig.configure(intensity=8)
    assert rig.plugin.cnocl_device_get(0, (c_uint32 * 107)(428)) == 0
    assert rig.plugin.deviceCount() == 2
    if child := os.fork():
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    is_refused = not rig.plugin.deviceInfo(c_void_p(rig.plugin.alloc(0, 0, 0)), 8, 1, UPX2, -1)
    wait_for_problem(rig, "missing", "went into the background")
    os._exit(0 if is_refused else 1)


@story
def the_c_api_says_which_cards_the_config_would_mine_on(rig):
    def enabled(index):
        device = (c_uint32 * 107)(428)  # A cnocl_device: its size comes first, and `enabled` last.
        assert rig.plugin.cnocl_device_get(index, device) == 0
        return device[-1]

    rig.config.write_text('{"devices": [{"device": 0, "enabled": false}]}')
    assert [enabled(0), enabled(1)] == [0, 1]
    rig.config.write_text("{broken")
    assert [enabled(0), enabled(1)] == [0, 0]


@story
def a_card_that_is_turned_off_rests_and_comes_back(rig):
    rig.configure(intensity=8, algo="cn/upx2", enabled=False)
    rig.start()
    rig.wait_for_log("the card rests meanwhile")
    rig.configure(intensity=8)
    rig.wait_for_winners()
    rig.configure(intensity=8, algo="cn/upx2", enabled=False)
    wait_until(lambda: rig.count("contexts") == 0, "the card's memory is free")
    rig.configure(intensity=8)
    rig.wait_for_winners()
    rig.finish(whole=False)


@story
def a_broken_config_is_shown_and_tried_again(rig):
    rig.config.write_text('{"devices": [\n{"device": 0 "intensity": 8}]}')
    assert rig.plugin.deviceCount() == 2
    rig.start()
    wait_for_problem(rig, "unused", "config.json, line 2: a comma is missing")
    assert rig.count("contexts") == 0
    rig.configure(intensity=8)
    rig.wait_for_winners()
    rig.finish(whole=False)


@story
def a_late_driver_is_shown_and_waited_for(rig):
    rig.configure(intensity=8)
    remember_cards(rig)
    drivers = rig.folder / "drivers"
    usual = Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"))
    os.environ["OCL_ICD_VENDORS"] = f"{drivers}/"
    assert rig.plugin.deviceCount() == 2
    rig.start()
    wait_for_problem(rig, "missing", "driver")
    drivers.symlink_to(usual)
    rig.wait_for_winners()
    rig.wait_for_state("mining")
    rig.set_sensors(temp1_input=95000)  # The sensors come with the driver.
    rig.wait_for_state("cooling")
    rig.set_sensors(temp1_input=50000)
    rig.wait_for_winners()
    rig.finish(whole=False)


@story
def a_rig_with_only_its_cpu_left_waits_for_its_gpus(rig):
    rig.configure(intensity=8)
    remember_cards(rig)
    rig.cards = [{**card, "device_type": "CPU"} for card in CARDS]
    rig.play()
    assert rig.plugin.deviceCount() == 2
    wait_for_problem(rig, "missing", "no GPU is found, though there was one before")


@story
def a_miner_that_has_never_seen_a_driver_is_shown_too(rig):
    rig.configure()
    os.environ["OCL_ICD_VENDORS"] = f"{rig.folder}/"
    assert rig.plugin.deviceCount() == 0
    wait_for_problem(rig, "missing", "driver")
    del os.environ["OCL_ICD_VENDORS"]
    wait_until(lambda: rig.plugin.deviceCount() == 2, "the cards are offered")


@story
def cards_that_are_unused_or_missing_fail_the_status(rig):
    start_mining(rig)
    wait_for_problem(rig, "unused", "--cuda-devices")
    rig.configure({"devices": [dict(SETTINGS, intensity=8), {"device": "0000:04:00.0", "enabled": False}]})
    wait_until(lambda: [card["state"] for card in cards_in_status(rig, 0)] == ["mining"], "that cure works")
    rig.configure({"threads": [{"device": 0}, {"device": 1, "intensity": 1 << 20}]}, intensity=8)
    wait_for_problem(rig, "unused", "MiB")
    rig.configure({"threads": [{"device": 0}]}, intensity=8)
    wait_until(lambda: [card["state"] for card in cards_in_status(rig, 0)] == ["mining"], "all is well")
    rig.configure({"threads": [{"device": 0}, {"device": "09:00.0"}]}, intensity=8)
    wait_for_problem(rig, "missing", "matches no device")
    rig.finish()


@story
def a_card_that_its_owner_has_left_out_is_no_problem(rig):
    def states():
        return [(card["state"], card["problem"]) for card in cards_in_status(rig, 0)]

    file = rig.folder / "xmrig.json"
    rig.configure()
    remember_cards(rig)
    start_mining(rig)
    wait_for_problem(rig, "unused", "run cnocl setup")
    config = json.loads(file.read_text())
    del config["cuda"]["cn/upx2"][1]
    file.write_text(json.dumps(config))
    wait_until(lambda: states() == [("mining", None), ("idle", None)], "the card counts as turned off")
    rig.finish()


@story
def a_card_that_has_dropped_off_the_bus_is_missing(rig):
    rig.configure()
    remember_cards(rig)
    os.environ["POCL_DEVICES"] = "pthread"
    rig.cards = CARDS[:1]
    rig.play()
    assert "was there before" in rig.cnocl("setup", rig.folder / "xmrig.json").stderr  # As the systemd units do.
    start_mining(rig)
    wait_for_problem(rig, "missing", "it was there before")
    rig.finish()


main("it_mines_in_the_background_and_logs_to_the_callback")
