"""What an owner's drivers and systemd do to a first run."""
# mypy: allow-untyped-defs, allow-untyped-calls

import json
import os
import re
import shlex
import subprocess
import unittest

from command import ROOT
from setup_case import TAHITI, SetupCase


class Drivers(SetupCase):
    def test_a_hidden_card_gets_its_cures_also_where_the_cpu_is_found(self):
        lists_none = {"call": "clGetDeviceIDs", "effect": "fail", "code": -1, "device": 0}
        for cards, status in (([TAHITI], 1), ([TAHITI, {"like": "pocl-amd-cpu"}], 0)):
            self.play(*cards)
            self.env["CNOCL_FAULTS"] = json.dumps({"devices": cards, "faults": [lists_none]})
            said = self.cnocl("devices", status=status).stderr
            self.assertRegex(said, "lists none.*RUSTICL_ENABLE=radeonsi.*Polaris.*ROC_ENABLE_PRE_VEGA=1.*rusticl")
            self.assertEqual("libclang-common-17-dev" in said, status == 1)

    def test_four_cards_that_differ_only_in_their_domain_are_four(self):
        addresses = [f"000{domain}:06:00.0" for domain in range(1, 5)]
        for address in addresses:
            (self.folder / "bus/pci/devices" / address).mkdir(parents=True)
            self.write(f"bus/pci/devices/{address}/vendor", "0x1002\n")
        self.env["CNOCL_SYSFS"] = str(self.folder)
        self.play(*[{**TAHITI, "pci": "06:00.0"}] * 4)
        self.assertEqual([card["pci"] for card in self.json("devices")["devices"]], addresses)

    def test_the_compilers_count_of_warnings_is_not_shown(self):
        warns = {"call": "clCreateProgramWithSource", "effect": "replace", "with": f"#warning {self.folder.name}\n"}
        self.env["CNOCL_FAULTS"] = json.dumps({"faults": [warns]})
        self.assertNotIn("generated", self.cnocl("probe", "int64").stderr)


class Units(SetupCase):
    def test_a_unit_shows_every_card_and_lasts_as_long_as_a_miner_in_the_background(self):
        miner = '#!/bin/sh\n(sleep 0.5; echo "$RUSTICL_ENABLE $ROC_ENABLE_PRE_VEGA $1") &\nexit 3\n'
        self.write("xmrig", miner).chmod(0o755)
        for name in ("cnocl-miner.service", "cnocl-miner@.service"):
            unit = (ROOT / "examples" / name).read_text().replace("$$", "$")
            self.assertNotIn("ExitType", unit)  # Before version 250, systemd ignores it.
            env = dict(re.findall(r"^Environment=(\w+)=(.*)", unit, re.MULTILINE), PATH=f"{self.folder}:{os.defpath}")
            command = shlex.split(re.findall(r"^ExecStart=(.*)", unit, re.MULTILINE)[0])
            with (self.folder / "journal").open("w") as journal:
                status = subprocess.run(command, env=env, stdout=journal, stderr=journal, check=False).returncode
            self.assertEqual((status, (self.folder / "journal").read_text()), (3, "radeonsi 1 --config\n"))


unittest.main()
