"""Every command that loads a card obeys its heat limit. The fault layer plays the card, and files its sensor."""

import json
import os
import signal
import subprocess
import time
import unittest

from command import CommandCase

ALGO = ("--algo", "cn/upx2")
PAUSE = "is at 105 C, and pauses until it has cooled to 60 C"


class Heat(CommandCase):
    def setUp(self):
        super().setUp()
        card = {"device": "all", "intensity": 8, "worksize": 8, "unroll": 2, "deadline_ms": 600000, "stop_celsius": 70}
        self.write("cnocl/config.json", {"devices": [card]})
        script = {"devices": [{"like": "tahiti-catalyst", "compute_units": 1}], "timing": {"step_ms": 0.01}}
        self.env.update(OPENCL_LAYERS=os.environ["CNOCL_FAULT_LAYER"], CNOCL_FAULTS=json.dumps(script))
        self.env.update(CNOCL_SYSFS=str(self.folder), CNOCL_LOG="info")
        self.hwmon = self.folder / "bus/pci/devices/0000:03:00.0/hwmon/hwmon0"
        self.hwmon.mkdir(parents=True)

    def set_celsius(self, celsius):
        self.write("reading", f"{celsius}000").replace(self.hwmon / "temp1_input")

    def start(self, *arguments):
        command = [os.environ["CNOCL_COMMAND"], *map(str, arguments)]
        process = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def wait_for(self, process, words):
        self.assertTrue(any(words in line for line in process.stderr), f"it ended without saying: {words}")

    def finish(self, process):
        output, errors = process.communicate()
        self.assertEqual(process.returncode, 0, errors)
        return output

    def test_no_command_works_on_a_card_that_stays_hot(self):
        self.set_celsius(105)
        commands = [
            ("hash", *ALGO, "00"),
            ("hash", *ALGO, "--file", self.write("blobs", "00\n01\n")),
            ("scan", *ALGO, "--blob", "00" * 76, "--start", 0, "--count", 8, "--difficulty", 1),
            ("bench", *ALGO, "--seconds", 0.1),
            ("autotune", *ALGO, "--seconds", 600),
            ("probe", "int64"),
        ]
        processes = [self.start(*command) for command in commands]
        check = self.start("check", *ALGO, "--seconds", 1, "--json")
        for command, process in zip(commands, processes, strict=True):
            with self.subTest(command):
                output, errors = process.communicate()
                self.assertEqual((process.returncode, output), (1, ""), errors)
                self.assertIn("has not cooled down in 60 s", errors)
        rows = json.loads(check.communicate()[0])["devices"][0]["checks"]
        self.assertEqual(["has not cooled down" in row["detail"] for row in rows], [True] * 6)

    def test_bench_goes_on_once_the_card_is_cool_and_says_that_it_paused(self):
        self.set_celsius(105)
        bench = self.start("bench", *ALGO, "--seconds", 0.1)
        self.wait_for(bench, PAUSE)
        self.set_celsius(60)
        self.assertIn("the card was too hot and paused 1 time, so this rate may be too low", self.finish(bench))

    def test_check_pauses_under_load_and_does_not_call_the_card_stable(self):
        self.set_celsius(50)
        check = self.start("check", *ALGO, "--seconds", 15)
        self.wait_for(check, "from the config")
        self.set_celsius(105)
        self.wait_for(check, PAUSE)
        self.set_celsius(60)
        table = self.finish(check)
        self.assertRegex(table, r"\nload cn/upx2 +warn +heat")
        self.assertIn("is too hot for full load", table)

    def test_check_gives_the_watts_and_the_highest_temperature(self):
        self.set_celsius(50)
        (self.hwmon / "power1_average").write_text("125000000")
        check = self.start("check", *ALGO, "--seconds", 6, "--json")
        self.wait_for(check, "from the config")
        self.set_celsius(67)
        row = json.loads(self.finish(check))["devices"][0]["checks"][-1]
        self.assertEqual((row["watts"], row["highest_celsius"]), (125, 67))
        self.assertAlmostEqual(row["hashes_per_joule"], row["hashes_per_s"] / 125)

    def test_ctrl_c_has_check_print_the_rows_so_far(self):
        check = self.start("check", *ALGO, "--seconds", 600)
        self.wait_for(check, "from the config")
        check.send_signal(signal.SIGINT)
        table = check.communicate()[0]
        self.assertRegex(table, r"\ncn/upx2 +pass\nload cn/upx2 +skip")
        self.assertIn("was not checked to the end", table)
        self.assertEqual(check.returncode, 1)

    def test_autotune_pauses_in_its_search_and_says_so(self):
        self.set_celsius(50)
        tuner = self.start("autotune", *ALGO, "--seconds", 600)
        while not any('"stage"' in journal.read_text() for journal in self.folder.glob("cnocl/journals/*")):
            self.assertIsNone(tuner.poll())
            time.sleep(0.1)
        self.set_celsius(105)
        self.wait_for(tuner, "is too hot, and pauses; the trial under way is done again")


unittest.main()
