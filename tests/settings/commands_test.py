"""cnocl devices, plan and config, run as a user runs them. The argument is the command's path."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CNOCL = sys.argv.pop()
ROOT = Path(__file__).resolve().parents[2]
SAMPLES = {each["id"]: each for each in json.loads((ROOT / "tests/samples/devices.json").read_text())["devices"]}


class Commands(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.home = Path(folder.name)
        self.env = {**os.environ, "XDG_CONFIG_HOME": folder.name, "XDG_DATA_HOME": folder.name, "CNOCL_CONFIG": ""}
        self.tahiti = self.write("tahiti.json", SAMPLES["tahiti-catalyst"])

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        return path

    def run_cnocl(self, *arguments, status=0):
        result = subprocess.run([CNOCL, *arguments], env=self.env, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def plan(self, *arguments):
        return json.loads(self.run_cnocl("plan", "--algo", "cn/1", "--json", *arguments).stdout)

    def test_a_listed_device_plans_the_same_from_its_description(self):
        device = json.loads(self.run_cnocl("devices", "--json").stdout)["devices"][0]
        self.assertLessEqual({"index", "family", "device_name", "global_mem", "pci"}, device.keys())
        self.assertIn(device["device_name"], self.run_cnocl("devices").stdout)
        self.assertEqual(self.plan("--describe", self.write("here.json", device)), self.plan("--device", "0"))

    def test_a_description_of_nulls_has_a_plan_that_says_what_it_assumed(self):
        blank = self.write("blank.json", dict.fromkeys(SAMPLES["tahiti-mesa"]))
        self.assertEqual(self.plan("--describe", blank)["family"], "generic")
        self.assertIn("global_mem is unknown", self.run_cnocl("plan", "--algo", "cn/1", "--describe", blank).stdout)

    def test_the_flag_goes_before_the_variable_and_that_before_the_default_file(self):
        def config(name, intensity):
            return self.write(name, {"threads": [{"device": 0, "intensity": intensity, "worksize": 8}]})

        def intensity(*arguments):
            return self.plan("--describe", self.tahiti, *arguments)["threads"][0]["intensity"]

        config("cnocl/config.json", 8)
        self.assertEqual(intensity(), 8)
        self.env["CNOCL_CONFIG"] = str(config("variable.json", 16))
        self.assertEqual(intensity(), 16)
        self.assertEqual(intensity("--config", config("flag.json", 24)), 24)
        self.env["CNOCL_CONFIG"] = str(self.home / "missing.json")
        self.assertIn("missing.json", self.run_cnocl("plan", "--algo", "cn/1", status=2).stderr)

    def test_layout_and_aes_order_reach_the_defines(self):
        config = self.write("c.json", {"threads": [{"device": 0, "layout": "chunked", "aes_order": "table"}]})
        plan = self.plan("--describe", self.tahiti, "--config", config)
        self.assertEqual((plan["defines"]["STRIDED_INDEX"], plan["defines"]["AES_ORDER"]), (2, 1))
        self.assertEqual(plan["threads"][0]["origins"]["layout"], "config")
        self.assertEqual(plan["threads"][0]["origins"]["worksize"], "profile")

    def test_an_unlisted_device_is_left_alone_unless_named(self):
        config = self.write("c.json", {"threads": []})
        self.assertEqual(self.plan("--config", config)["threads"], [])
        self.assertTrue(self.plan("--config", config, "--device", "0")["threads"])

    def test_check_gives_the_error_that_planning_gives(self):
        self.assertIn("is valid", self.run_cnocl("config", "check", ROOT / "config.json.example").stdout)
        config = self.write("c.json", {"threads": [{"device": 0, "algo": "cn/1", "intensity": 4000000}]})
        checked = self.run_cnocl("config", "check", "--json", config, status=2)
        self.assertFalse(json.loads(checked.stdout)["ok"])
        self.assertIn("line 6", checked.stderr)
        self.assertIn(checked.stderr, self.run_cnocl("plan", "--algo", "cn/1", "--config", config, status=2).stderr)

    def test_an_imported_file_is_a_config_even_without_a_driver(self):
        self.env.update(OCL_ICD_VENDORS=str(self.home), OCL_ICD_FILENAMES="")
        imported = self.run_cnocl("config", "import", ROOT / "tests/samples/configs/stak-2.0-minimal.txt")
        self.assertIn("430 is rounded to 424", imported.stderr)
        config = self.write("c.json", imported.stdout)
        self.run_cnocl("config", "check", config)
        self.assertEqual(self.plan("--describe", self.tahiti, "--config", config)["threads"][0]["intensity"], 704)


unittest.main()
