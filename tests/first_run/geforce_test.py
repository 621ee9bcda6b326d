"""A GeForce whose free memory NVML tells."""
# mypy: allow-untyped-defs, allow-untyped-calls

import ctypes
import os

from rig import wait_until
from stories import main, story

GEFORCE = {"like": "nvidia-gtx1650", "compute_units": 1, "nv_compute_capability": 75, "pci": "03:00.0"}


def start(rig, free_bytes):
    """Returns the function that sets the free memory."""
    set_free = ctypes.CDLL(os.environ["FAKE_NVML"]).fake_nvml_set_free
    set_free.argtypes = [ctypes.c_uint64]
    if free_bytes is not None:
        set_free(free_bytes)
    rig.configure(max_memory_mib=9, vendor_paths=False, lanes=1, fill_tables="four", fill_worksize=8)
    rig.cards = [GEFORCE]
    rig.play()
    rig.start(batch=16)
    rig.wait_for_winners()
    rig.wait_for_state("mining")
    return set_free


def wait_for_all_memory(rig):
    wait_until(lambda: rig.status()["memory_bytes"] > 7 << 20, "all the memory is in use")


@story
def it_takes_all_its_memory_if_nvml_fails(rig):
    start(rig, None)
    wait_for_all_memory(rig)
    rig.finish()


@story
def it_starts_within_what_a_game_leaves_and_grows_afterwards(rig):
    set_free = start(rig, 3 << 20)
    first_plan = next(line for line in rig.log().splitlines() if "cn/upx2 on device 0" in line)
    assert " in 3 MiB" in first_plan, first_plan
    set_free(1 << 30)
    wait_for_all_memory(rig)
    rig.finish()


main("it_takes_all_its_memory_if_nvml_fails")
