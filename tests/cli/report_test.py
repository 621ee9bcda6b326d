"""cnocl report, on cards that the fault layer plays."""

import getpass
import json
import os
import re
import shutil
import socket
import unittest

from command import ROOT, CommandCase

CARD = {"like": "tahiti-catalyst", "compute_units": 1}
SETTINGS = {"device": "all", "intensity": 8, "worksize": 8, "unroll": 2, "deadline_ms": 600000}
ROWS = ["int64", "aes", "sha256d", "ec", "cn/upx2", "load cn/upx2"]


def results(device):
    return {row["name"]: row["result"] for row in device["checks"] if row["result"] != "pass"}


class Report(CommandCase):
    def setUp(self):
        super().setUp()
        self.file = self.folder / "report.json"
        self.command = ("report", "--algo", "cn/upx2", "--seconds", 1, "-o", self.file)
        self.write("cnocl/config.json", {"devices": [SETTINGS]})
        self.env.update(OPENCL_LAYERS=os.environ["CNOCL_FAULT_LAYER"], POCL_DEVICES="pthread pthread")
        self.env.update(CNOCL_SYSFS=str(self.folder), CNOCL_LOG="info")
        self.play()

    def play(self, *faults, devices=(CARD,)):
        self.env["CNOCL_FAULTS"] = json.dumps({"devices": devices, "faults": faults})

    def report(self, *more, status=0):
        self.cnocl(*self.command, *more, status=status)
        return json.loads(self.file.read_text())

    def test_it_has_the_checks_the_plan_with_its_figures_and_a_card_to_plan_for(self):
        hwmon = self.folder / "bus/pci/devices/0000:03:00.0/hwmon/hwmon0"
        hwmon.mkdir(parents=True)
        (hwmon / "power1_average").write_text("99000000")
        report = self.report()
        (device,) = report["devices"]
        self.assertEqual([(row["name"], row["result"]) for row in device["checks"]], [(name, "pass") for name in ROWS])
        load = device["checks"][-1]
        self.assertEqual((load["watts"], load["plan"]["threads"][0]["intensity"]), (99, 8))
        self.assertGreater(load["hashes_per_s"], 0)
        self.assertTrue(report["complete"])
        self.assertIn("Linux", report["system"])
        self.assertIn(report["version"], self.cnocl("--version").stdout)
        self.assertEqual(self.json("plan", "--algo", "cn/2", "--describe", self.file)["family"], "tahiti")

    def test_it_has_the_tuned_results_and_journals_of_its_cards_and_stays_readable(self):
        stored = ROOT / "tests/samples/release-0.3.0"
        (journal,) = stored.glob("*.jsonl")
        self.write(f"cnocl/journals/{journal.name}", journal.read_text() * 300)
        shutil.copy(stored / "tuned.json", self.folder / "cnocl")
        device = json.loads(journal.read_text().splitlines()[0])["device"]
        self.play(devices=[{key: value for key, value in device.items() if isinstance(value, str | int)}])
        report = self.report("--device", 0)
        self.assertEqual([result["algo"] for result in report["tuned"]], ["cn/upx2"])
        self.assertGreater(report["journals"][0]["trials"][0]["hashes_per_s"], 0)
        self.cnocl("plan", "--algo", "cn/2", "--describe", self.file)

    def test_a_failed_builds_log_is_in_it_and_nothing_of_the_user(self):
        home = self.folder / "Zoë's home"
        self.env.update(HOME=str(home), XDG_CACHE_HOME=str(home / "cache"))
        personal = [getpass.getuser(), socket.gethostname(), str(home)]
        broken = f"\n#error marker {' '.join(personal)}\n"
        self.play(
            {"call": "clCreateProgramWithSource", "effect": "replace", "text": "#define FOLD_MIXES", "with": broken}
        )
        report = self.report(status=1)
        self.assertEqual(results(report["devices"][0]), {"cn/upx2": "fail", "load cn/upx2": "fail"})
        self.assertIn("marker <USER> <HOST> <HOME>", "".join(report["build_logs"].values()))
        for secret in (*personal, self.folder.name):
            self.assertNotRegex(self.file.read_text(), rf"(?<!\w){re.escape(secret)}(?!\w)")

    def test_a_driver_that_hangs_or_aborts_costs_only_that_row(self):
        self.report()  # With the kernels compiled, a short limit is enough.
        self.write("cnocl/config.json", {"devices": [SETTINGS, {"device": "all", "algo": "cn/0", "deadline_ms": 4000}]})
        read = {"call": "clEnqueueReadBuffer", "device": 1}
        faults = dict(read, kernel="probe_aes", effect="hang"), dict(read, kernel="probe_ec", effect="abort")
        self.play(*faults, devices=(CARD, dict(CARD, pci="04:00.0")))
        self.assertIn("rows are done", self.cnocl(*self.command, status=1).stderr)
        sound, faulty = json.loads(self.file.read_text())["devices"]
        self.assertEqual((results(sound), results(faulty)), ({}, {"aes": "fail", "ec": "fail"}))
        self.assertIn("it hung", faulty["checks"][1]["detail"])
        self.assertIn("ended with status 134", faulty["checks"][3]["detail"])

    def test_a_machine_with_no_driver_gets_a_report_too_and_no_other_file_is_replaced(self):
        self.env |= {"OPENCL_LAYERS": "", "OCL_ICD_VENDORS": str(self.folder), "OCL_ICD_FILENAMES": ""}
        for _ in range(2):
            self.assertIn("driver", self.report(status=1)["problem"])
        self.file.write_text("notes")
        self.cnocl(*self.command, status=2)
        self.assertEqual(self.file.read_text(), "notes")


if __name__ == "__main__":
    unittest.main()
