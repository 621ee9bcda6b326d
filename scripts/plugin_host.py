"""Stands in for XMRig: loads a GPU plugin, and has it mine one job."""

import argparse
import ctypes
import itertools
from ctypes import POINTER, byref, c_bool, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

BUILT_LIBRARY = Path(__file__).resolve().parent.parent / "build" / "libcnocl.so"
ALGORITHMS = {
    "cn/0": 0x63150000, "cn/1": 0x63150100, "cn/2": 0x63150200, "cn/r": 0x63150272, "cn/fast": 0x63150166,
    "cn/half": 0x63150268, "cn/xao": 0x63150078, "cn/rto": 0x63150172, "cn/rwz": 0x63150277, "cn/zls": 0x6315027A,
    "cn/double": 0x63150264, "cn/ccx": 0x63150063, "cn-lite/0": 0x63140000, "cn-lite/1": 0x63140100,
    "cn-heavy/0": 0x63160000, "cn-heavy/tube": 0x63160172, "cn-heavy/xhv": 0x63160068, "cn-pico": 0x63120200,
    "cn-pico/tlo": 0x63120274, "cn/upx2": 0x63110200, "cn/gpu": 0x63150300,
}  # fmt: skip
SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "alloc": (c_void_p, [c_uint32, c_int32, c_int32]),
    "release": (None, [c_void_p]),
    "lastError": (c_char_p, [c_void_p]),
    "deviceName": (c_char_p, [c_void_p]),
    "deviceInt": (c_int32, [c_void_p, c_uint32]),
    "deviceInfo": (c_bool, [c_void_p, c_int32, c_int32, c_uint32, c_int32]),
    "deviceInit": (c_bool, [c_void_p]),
    "setJob": (c_bool, [c_void_p, c_char_p, c_size_t, c_uint32]),
    "cnHash": (c_bool, [c_void_p, c_uint32, c_uint64, c_uint64, POINTER(c_uint32), POINTER(c_uint32)]),
}
BLOB = bytes(range(76))
HEIGHT = 1806260
WINNERS_PER_CALL = 4


def algorithm_name(text: str) -> str:
    """For argparse."""
    if text.lower() not in ALGORITHMS:
        raise argparse.ArgumentTypeError(f"unknown algorithm {text}; choose from {' '.join(ALGORITHMS)}")
    return text.lower()


def load_plugin(path: Path) -> ctypes.CDLL:
    plugin = ctypes.CDLL(str(path.resolve()))
    for name, (result, arguments) in SIGNATURES.items():
        getattr(plugin, name).restype, getattr(plugin, name).argtypes = result, arguments
    plugin.init()
    return plugin


def is_winner(cnocl: ctypes.CDLL, algo: str, nonce: int, target: int, job: bytes = BLOB) -> bool:
    """Whether the job's hash with this nonce, computed by cnocl's CPU reference, is below the target."""
    blob, digest = job[:39] + nonce.to_bytes(4, "little") + job[43:], ctypes.create_string_buffer(32)
    if cnocl.cnocl_hash_reference(algo.encode(), blob, c_size_t(len(blob)), c_uint64(HEIGHT), digest) != 0:
        raise RuntimeError(f"the CPU reference cannot hash {algo}")
    return int.from_bytes(digest.raw[24:], "little") < target


class Miner:
    """Contexts on one device that draw on one nonce counter. A call that the plugin refuses raises RuntimeError."""

    def __init__(self, plugin: ctypes.CDLL, device: int, contexts: int = 1) -> None:
        self.plugin = plugin
        self.contexts: list[int] = [plugin.alloc(device, 0, 0) for _ in range(contexts)]
        self.calls = itertools.count()
        self.blocks = self.threads = 0

    @property
    def batch(self) -> int:
        return self.blocks * self.threads

    @property
    def winners_per_call(self) -> float:
        """The mean. Most nonces must lose, or a wrong hash would win as readily as a right one."""
        return min(WINNERS_PER_CALL, self.batch / 4)

    @property
    def target(self) -> int:
        return int(self.winners_per_call * 2**64) // self.batch

    def device_name(self) -> str:
        return str(self.plugin.deviceName(self.contexts[0]).decode(errors="replace"))

    def call(self, name: str, context: int, *arguments: object) -> None:
        if not getattr(self.plugin, name)(context, *arguments):
            raise RuntimeError((self.plugin.lastError(context) or b"no message").decode(errors="replace"))

    def start(self, algo: str, blocks: int = -1, threads: int = -1) -> None:
        """With -1, the plugin chooses the shape."""
        for context in self.contexts:
            self.call("deviceInfo", context, blocks, threads, ALGORITHMS[algo], -1)
            self.blocks, self.threads = self.plugin.deviceInt(context, 5), self.plugin.deviceInt(context, 6)
            self.call("deviceInit", context)
            self.set_job(context, algo, BLOB)

    def set_job(self, context: int, algo: str, blob: bytes) -> None:
        self.call("setJob", context, blob, len(blob), ALGORITHMS[algo])

    def mine_batch(self, context: int) -> list[int]:
        """Hands over the next batch, and returns the winning nonces that came back."""
        count, nonces = c_uint32(), (c_uint32 * 16)()
        self.call("cnHash", context, next(self.calls) * self.batch, HEIGHT, self.target, byref(count), nonces)
        return list(nonces[: count.value])

    def release(self) -> None:
        for context in self.contexts:
            self.plugin.release(context)
