"""Measures the power that a card draws, whichever library is mining on it."""

import ctypes
import statistics
import threading
from collections.abc import Callable
from pathlib import Path

Sensor = Callable[[], float | None]  # Gives watts, or None if the card does not answer.
SAMPLE_SECONDS = 0.1


def hwmon_sensor(file: Path) -> Sensor:
    def watts() -> float | None:
        try:
            return int(file.read_text()) / 1e6
        except (OSError, ValueError):
            return None

    return watts


def nvml_sensor(pci: str) -> Sensor | None:
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return None
    card = ctypes.c_void_p()
    if nvml.nvmlInit_v2() != 0 or nvml.nvmlDeviceGetHandleByPciBusId_v2(pci.encode(), ctypes.byref(card)) != 0:
        return None

    def watts() -> float | None:
        milliwatts = ctypes.c_uint()
        return milliwatts.value / 1e3 if nvml.nvmlDeviceGetPowerUsage(card, ctypes.byref(milliwatts)) == 0 else None

    return watts


def find_sensor(pci: str) -> Sensor | None:
    """The power sensor of the card at this PCI address, from Linux's hwmon or else from NVIDIA's NVML."""
    if not pci:
        return None
    for name in ("power1_average", "power1_input"):
        for file in Path("/sys/bus/pci/devices", pci).glob(f"hwmon/*/{name}"):
            return hwmon_sensor(file)
    return nvml_sensor(pci)


class PowerMeter:
    """Reads a card's sensor while a `with` block runs."""

    def __init__(self, pci: str) -> None:
        self.sensor = find_sensor(pci)
        self.samples: list[float] = []
        self.done = threading.Event()
        self.thread = threading.Thread(target=self.sample)

    def sample(self) -> None:
        while self.sensor and not self.done.wait(SAMPLE_SECONDS):
            if watts := self.sensor():
                self.samples.append(watts)

    def __enter__(self) -> "PowerMeter":
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.done.set()
        self.thread.join()

    def mean_watts(self) -> float | None:
        return statistics.fmean(self.samples) if self.samples else None
