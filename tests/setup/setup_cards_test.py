"""The owner's choice of cards stands, in cnocl setup, config import and config check."""
# mypy: allow-untyped-defs, allow-untyped-calls

import json
import unittest

from command import ROOT
from setup_case import PITCAIRN, TAHITI, SetupCase, parse

GEFORCES = [{"like": "nvidia-gtx1650", "pci": f"0{bus}:00.0"} for bus in (7, 8)]
AMD = {"platform_vendor": "Advanced Micro Devices, Inc."}
RADEONS = [{**TAHITI, **AMD, "pci": f"0{bus}:00.0"} for bus in range(3, 7)]


def threads(*indexes):
    return [{"index": index, "threads": 8, "blocks": 24} for index in indexes]


def sizes(*indexes):
    return [{"index": index, "intensity": 64, "worksize": 8} for index in indexes]


def cards(config, algo="cn/r"):
    return [thread["index"] for thread in parse(config)["cuda"][algo] or []]


def delete(config, index, *algos):
    """From these lists, or else from all."""
    saved = parse(config)
    for name, value in saved["cuda"].items():
        if isinstance(value, list) and name in (algos or [name]):
            value[:] = [thread for thread in value if thread["index"] != index]
    config.write_text(json.dumps(saved))


class Setup(SetupCase):
    def test_a_card_that_xmrig_cudas_lists_leave_out_stays_off_until_it_is_asked_for(self):
        self.play(*GEFORCES)
        config = self.config(cuda={"enabled": True, "loader": None, "cn": threads(1), "cn-pico": threads(1)})
        self.set_up(config)
        self.assertEqual([cards(config, algo) for algo in ("cn/r", "cn/gpu", "cn-heavy/0")], [[1]] * 3)
        self.assertRegex(self.cnocl("setup", config).stdout, "device 0 .* stays off, .* --device all")
        self.set_up(config, "--device", "all")
        self.assertEqual((cards(config), self.json("setup", config)["not_mining"]), ([0, 1], []))

    def test_lists_speak_only_for_the_cards_that_they_could_name_and_count_as_their_miner_does(self):
        self.play(*RADEONS[:2], *GEFORCES)
        for members, expected in (
            ({"cuda": {"enabled": True, "cn": threads(1)}}, [0, 1, 3]),
            ({"cuda": {"enabled": True, "kawpow": threads(0)}}, [0, 1, 2]),
            ({"cuda": {"enabled": True, "devices-hint": "1"}}, [0, 1, 3]),
            ({"opencl": {"enabled": True, "cn/2": sizes(1)}}, [1, 2, 3]),
            ({"opencl": {"enabled": True, "platform": "NVIDIA", "*": sizes(0)}}, [0, 1, 2]),
            ({"cuda": {"enabled": True, "loader": "/opt/libcnocl.so", "cn": threads(1)}}, [1]),
            ({"cuda": {"loader": str(self.write("copy.so", "cnocl_version")), "cn": threads(1, 2)}}, [1, 2]),
        ):
            config = self.write(f"{len(list(self.folder.iterdir()))}.json", members)
            self.set_up(config)
            self.assertEqual(cards(config), expected, members)

    def test_an_index_in_quotes_is_not_guessed_at(self):
        self.check_refused(self.config(cuda={"cn": threads("1")}), 'line 11: "index" .* no quotes')

    def test_a_deleted_card_stays_off_when_indexes_move_and_a_new_one_is_turned_on(self):
        self.play(*RADEONS[:2])
        config = self.config()
        self.set_up(config)
        delete(config, 0)
        self.play(PITCAIRN, *RADEONS[:2])
        self.set_up(config)
        self.assertEqual(cards(config), [0, 2])

    def test_a_card_that_is_deleted_from_one_list_mines_the_other_algorithms(self):
        self.play(*RADEONS[:2])
        config = self.config()
        self.set_up(config)
        delete(config, 1, "cn/gpu")
        self.assertIn("stays off for cn/gpu,", self.cnocl("setup", config).stdout)
        self.assertEqual((cards(config, "cn/gpu"), cards(config)), ([0], [0, 1]))

        config.write_text(json.dumps({**parse(config), "cuda": {**parse(config)["cuda"], "cn/gpu": threads(0, 1)}}))
        self.assertEqual(self.json("setup", config)["not_mining"], [])

    def test_the_choice_outlasts_a_card_that_drops_off_the_bus(self):
        self.play(*RADEONS[:2])
        config = self.config()
        self.set_up(config, "--device", "03:00.0")
        for rig, expected in ((RADEONS[1:2], []), (RADEONS[:1], [0]), (RADEONS[:2], [0])):
            self.play(*rig)
            self.set_up(config)
            self.assertEqual(cards(config), expected)

    def test_a_card_that_cnocls_config_turns_off_is_named_and_comes_back_with_it(self):
        self.play(*RADEONS[:2])
        own = self.write("cnocl/config.json", {"devices": [{"device": 1, "enabled": False}]})
        config = self.config()
        self.assertRegex(self.cnocl("setup", config).stdout, 'device 1 .* line 5: "enabled"; to turn it on')
        self.assertIn("line 5", self.cnocl("setup", config, "--device", "1", status=2).stderr)
        own.unlink()
        self.set_up(config)
        self.assertEqual(cards(config), [0, 1])

    def test_a_family_chooses_its_cards(self):
        self.play(TAHITI, {**TAHITI, "device_name": "Ellesmere", "pci": "06:00.0"})
        own = self.write("own.json", {"threads": [{"device": "Polaris"}]})
        self.assertEqual(self.json("config", "check", own)["mining"], [1])
        config = self.config()
        self.set_up(config, "--device", "polaris")
        self.assertEqual(cards(config), [1])


class Import(SetupCase):
    def imported(self, *files):
        result = self.cnocl("config", "import", *files)
        return json.loads(result.stdout).get("threads"), result.stderr

    def stak(self, name, entries):
        return self.write(name, f'"gpu_threads_conf": {json.dumps(entries)},')

    def test_import_and_check_name_each_card_that_will_not_mine(self):
        self.play(*RADEONS)
        entries, notes = self.imported(self.stak("amd.txt", sizes(0, 2)))
        checked = self.cnocl("config", "check", self.write("own.json", {"threads": entries})).stdout
        for text in (notes, checked):
            self.assertEqual(text.count("will not mine"), 2)
            for bus in (4, 6):
                self.assertIn(f'to turn it on, add {{"device": "0000:0{bus}:00.0"}}', text)

    def test_the_files_of_one_rig_are_merged_in_any_order(self):
        self.play(*RADEONS[:1], *GEFORCES)
        files = [self.stak("amd.txt", sizes(0)), self.stak("nvidia.txt", threads(0, 1))]
        for order in (files, files[::-1]):
            entries, notes = self.imported(*order)
            self.assertEqual([entry["device"] for entry in entries], [f"0000:0{bus}:00.0" for bus in (3, 7, 8)])
            self.assertNotIn("will not mine", notes)
        self.assertIn("earlier file", self.cnocl("config", "import", files[0], files[0], status=2).stderr)

    def test_a_file_that_setup_has_changed_gives_the_owners_values_or_says_where_they_are(self):
        config = self.write("xmrig.json", (ROOT / "tests/samples/configs/xmrig-6-profiles.json").read_text())
        expected, _ = self.imported(config)
        self.set_up(config, "--force")
        entries, notes = self.imported(config)
        self.assertEqual(entries, expected)
        self.assertIn("xmrig.json.undo", notes)
        (self.folder / "xmrig.json.undo").unlink()
        self.assertIn(".bak", self.cnocl("config", "import", config, status=2).stderr)


unittest.main()
