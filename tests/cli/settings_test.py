"""cnocl devices, plan and config."""

import json
import unittest

from command import ROOT, CommandCase, load

SAMPLES = {each["id"]: each for each in load("samples/devices.json")["devices"]}


class Settings(CommandCase):
    def setUp(self):
        super().setUp()
        self.tahiti = self.write("tahiti.json", SAMPLES["tahiti-catalyst"])

    def plan(self, *arguments):
        return self.json("plan", "--algo", "cn/1", *arguments)

    def test_a_listed_device_plans_the_same_from_its_description(self):
        device = self.json("devices")["devices"][0]
        self.assertLessEqual({"index", "family", "device_name", "global_mem", "pci"}, device.keys())
        self.assertIn(device["device_name"], self.cnocl("devices").stdout)
        self.assertEqual(self.plan("--describe", self.write("here.json", device)), self.plan("--device", "0"))

    def test_a_description_of_nulls_has_a_plan_that_says_what_it_assumed(self):
        blank = self.write("blank.json", dict.fromkeys(SAMPLES["tahiti-mesa"]))
        self.assertEqual(self.plan("--describe", blank)["family"], "generic")
        self.assertIn("global_mem is unknown", self.cnocl("plan", "--algo", "cn/1", "--describe", blank).stdout)

    def test_a_plan_shows_only_the_features_that_the_card_has(self):
        def plan_text(sample, **fields):
            card = self.write("card.json", {**SAMPLES[sample], **fields})
            return self.cnocl("plan", "--algo", "cn/gpu", "--describe", card).stdout

        self.assertRegex(plan_text("navi21-rocm", device_name="gfx1100"), "register_tuples +true +profile")
        self.assertNotRegex(plan_text("tahiti-catalyst"), "register_tuples|byte_dot|funnel_shifts")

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
        self.env["CNOCL_CONFIG"] = str(self.folder / "missing.json")
        self.assertIn("missing.json", self.cnocl("plan", "--algo", "cn/1", status=2).stderr)

    def test_a_device_that_is_turned_off_is_refused_with_the_line_that_does_it(self):
        config = self.write("c.json", {"threads": [{"device": 0, "algo": "cn/1", "enabled": False}]})
        refused = self.cnocl("bench", "--algo", "cn/1", "--config", config, status=2)
        self.assertIn('c.json, line 6: "enabled"; set it to true', refused.stderr)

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
        self.assertIn("is valid", self.cnocl("config", "check", ROOT / "config.json.example").stdout)
        config = self.write("c.json", {"threads": [{"device": 0, "algo": "cn/1", "intensity": 4000000}]})
        checked = self.cnocl("config", "check", "--json", config, status=2)
        self.assertFalse(json.loads(checked.stdout)["ok"])
        self.assertIn("line 6", checked.stderr)
        self.assertIn(checked.stderr, self.cnocl("plan", "--algo", "cn/1", "--config", config, status=2).stderr)

    def test_a_config_that_fits_nothing_gives_no_section_for_xmrig(self):
        config = self.write("c.json", {"threads": [{"device": 0, "intensity": 3999999}]})
        result = self.cnocl("config", "xmrig", "--config", config, status=2)
        self.assertEqual(result.stdout, "")
        self.assertIn('"intensity" 3999999 needs', result.stderr)

    def test_a_mistyped_command_is_named(self):
        self.assertIn('"bnch" is no command; choose from devices, hash', self.cnocl("bnch", status=2).stderr)
        self.assertRegex(self.cnocl("config", "chek", "x", status=2).stderr, '"chek" is no command.*check')

    def test_a_device_name_in_an_error_stays_text(self):
        card = self.write("card.json", {"device_name": "Tahiti\x1b[2J"})
        error = self.cnocl("plan", "--algo", "cn/1", "--describe", card, "--device", 5, status=2).stderr
        self.assertIn("Tahiti [2J", error)

    def test_an_xmrig_file_without_threads_leaves_the_choice_of_devices_automatic(self):
        theirs = self.write("xmrig.json", {"opencl": {"enabled": True, "cn/0": False}})
        self.assertNotIn("threads", json.loads(self.cnocl("config", "import", theirs).stdout))

    def test_an_imported_file_is_a_config_even_without_a_driver(self):
        self.env.update(OCL_ICD_VENDORS=str(self.folder), OCL_ICD_FILENAMES="")
        imported = self.cnocl("config", "import", ROOT / "tests/samples/configs/stak-2.0-minimal.txt")
        self.assertIn("430 is rounded to 424", imported.stderr)
        config = self.write("c.json", imported.stdout)
        self.cnocl("config", "check", config)
        self.assertEqual(self.plan("--describe", self.tahiti, "--config", config)["threads"][0]["intensity"], 704)


unittest.main()
