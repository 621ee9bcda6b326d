"""A rig of two played cards, and a stand-in for XMRig that mines on the first through the built library."""

import ctypes
import json
import os
import subprocess
import threading
import time
from ctypes import byref, c_bool, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

CARD = {"like": "tahiti-catalyst", "compute_units": 1}
CARDS = [CARD, dict(CARD, pci="04:00.0")]
SETTINGS = {"device": "all", "worksize": 8, "unroll": 2, "deadline_ms": 600000, "autotune": False}
UPX2 = 0x63110200
BLOB = bytes(range(76))
TARGET = 2**64 // 8


def wait_until(condition, what):
    """The limit is far beyond what is promised, so that a busy machine fails nothing. A fake clock tests the times."""
    limit = time.monotonic() + 400
    while not condition():
        assert time.monotonic() < limit, f"waited in vain until {what}"
        time.sleep(0.5)


class Rig:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.config = self.folder / "config.json"
        os.environ.update(
            OPENCL_LAYERS=os.environ["CNOCL_FAULT_LAYER"],
            POCL_DEVICES="pthread pthread",
            XDG_DATA_HOME=folder,
            CNOCL_CONFIG=str(self.config),
            CNOCL_SYSFS=folder,
            CNOCL_LOG="info",
            CNOCL_LOG_FILE=str(self.folder / "log"),
        )
        (self.folder / "log").touch()
        self.layer = ctypes.CDLL(os.environ["CNOCL_FAULT_LAYER"])
        self.plugin = ctypes.CDLL(os.environ["CNOCL_LIBRARY"])
        self.plugin.alloc.restype = c_void_p
        self.plugin.lastError.restype = c_char_p
        for name in ("deviceInfo", "deviceInit", "setJob", "cnHash"):
            getattr(self.plugin, name).restype = c_bool
        self.winners = []
        self.call_seconds = []
        self.next_nonce = 0
        self.target = TARGET
        self.failure = None
        self.stopping = False
        self.cards = CARDS
        self.play()

    def configure(self, top=None, **keys):
        config = {"devices": [{**SETTINGS, **keys}], **(top or {})}
        self.config.parent.mkdir(exist_ok=True)
        self.config.write_text(json.dumps(config, indent=1))

    def play(self, *faults):
        """The cards are played slowly, so that many rigs can share a small machine."""
        script = {"devices": self.cards, "faults": faults, "timing": {"step_ms": 0.03}}
        self.layer.fault_layer_play(json.dumps(script).encode())

    def sensor(self, name, card=0):
        return self.folder / f"bus/pci/devices/0000:0{3 + card}:00.0/hwmon/hwmon0" / name

    def set_sensors(self, card=0, **values):
        """Each file is replaced in one step, so that it is never seen empty."""
        self.sensor("new", card).parent.mkdir(parents=True, exist_ok=True)
        for name, value in values.items():
            self.sensor("new", card).write_text(f"{value}\n")
            self.sensor("new", card).replace(self.sensor(name, card))

    def count(self, what):
        return self.layer.fault_layer_count(what.encode())

    def log(self):
        return (self.folder / "log").read_text()

    def cnocl(self, *arguments):
        command = [os.environ["CNOCL_COMMAND"], *arguments]
        env = {**os.environ, "CNOCL_FAULTS": json.dumps({"devices": self.cards}), "CNOCL_LOG_FILE": ""}
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)

    def status(self):
        assert self.failure is None, self.failure
        cards = json.loads(self.cnocl("status", "--json").stdout)["devices"]
        return next((card for card in cards if card["pid"] == os.getpid()), {"state": None, "memory_bytes": 0})

    def wait_for_state(self, state):
        wait_until(lambda: self.status()["state"] == state, f"the card is {state}")

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log(), f"the log says {text}")

    def wait_for_winners(self):
        enough = len(self.winners) + 6
        wait_until(lambda: self.failure or len(self.winners) >= enough, "more winners come")
        assert self.failure is None, self.failure

    def open(self, index, batch):
        context = c_void_p(self.plugin.alloc(index, 0, 0))
        assert self.plugin.deviceInfo(context, batch, 1, UPX2, -1)
        assert self.plugin.deviceInit(context)
        return context

    def start(self, batch=8):
        self.batch = batch
        self.context = self.open(0, batch)
        self.resume()

    def pause(self):
        self.stopping = True
        self.thread.join()

    def resume(self):
        self.stopping = False
        assert self.plugin.setJob(self.context, BLOB, c_size_t(len(BLOB)), UPX2)
        self.thread = threading.Thread(target=self.mine, daemon=True)
        self.thread.start()

    def restart(self):
        """As XMRig does for another scratchpad size."""
        self.pause()
        self.plugin.release(self.context)
        self.start(self.batch)

    def call(self):
        count, nonces = c_uint32(), (c_uint32 * 16)()
        start = time.monotonic()
        if not self.plugin.cnHash(
            self.context, self.next_nonce, c_uint64(0), c_uint64(self.target), byref(count), nonces
        ):
            self.failure = self.plugin.lastError(self.context)
        self.call_seconds.append(time.monotonic() - start)
        self.winners += nonces[: count.value]
        self.next_nonce += self.batch

    def mine(self):
        while not self.stopping and not self.failure:
            self.call()

    def wins(self, nonce):
        blob, result = BLOB[:39] + nonce.to_bytes(4, "little") + BLOB[43:], ctypes.create_string_buffer(32)
        assert self.plugin.cnocl_hash_reference(b"cn/upx2", blob, c_size_t(len(blob)), c_uint64(0), result) == 0
        return int.from_bytes(result.raw[24:], "little") < TARGET

    def finish(self, whole=True):
        """No winner may be wrong or repeated, and with `whole` none missing after the 8 calls that it may take."""
        self.pause()
        end, self.target = self.next_nonce, 0
        for _ in range(8):
            self.call()
        self.plugin.release(self.context)
        wait_until(lambda: self.count("contexts") == 0, "the card is free")
        assert self.failure is None, self.failure
        assert sorted(self.winners) == [n for n in (range(end) if whole else sorted({*self.winners})) if self.wins(n)]
