"""cnocl setup, on played cards."""

import json
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import unittest

from command import ROOT
from setup_case import PITCAIRN, POOLS, TAHITI, TYPED, SetupCase, parse

NOBODY = 65534


def nonces(thread):
    return thread["blocks"] * thread["threads"]


class Renewing(SetupCase):
    def test_all_21_algorithms_get_a_list_even_those_that_xmrig_turns_off(self):
        config = self.config(cuda={"enabled": False, "cn/0": False, "cn-lite/0": False, "cn/gpu": False})
        self.assertIn("libcnocl.so", self.set_up(config))
        cuda = parse(config)["cuda"]
        self.assertIs(cuda["enabled"], True)
        for algo in self.json("algos")["algos"]:
            name = algo["name"]
            self.assertEqual(cuda[name] and [thread["index"] for thread in cuda[name]], name != "cn/gpu" and [0])
        self.assertIn("stay off", self.cnocl("setup", config).stderr)

    def test_a_card_in_a_lower_slot_moves_the_lists_and_so_does_its_removal(self):
        config = self.config()
        self.set_up(config)
        (alone,) = parse(config)["cuda"]["cn/r"]
        self.play(TAHITI, PITCAIRN)
        self.assertIn("for devices 0, 1", self.set_up(config))
        added, moved = parse(config)["cuda"]["cn/r"]
        self.assertEqual(moved, {**alone, "index": 1})
        self.assertNotEqual(nonces(added), nonces(moved))
        self.play(TAHITI)
        self.set_up(config)
        self.assertEqual(parse(config)["cuda"]["cn/r"], [alone])

    def test_an_upgrade_renews_the_path_and_tuned_results_the_sizes(self):
        config = self.config(cuda={"enabled": True, "loader": "/opt/cnocl-0.2.0/libcnocl.so"})
        self.set_up(config)
        self.assertTrue(os.path.isfile(parse(config)["cuda"]["loader"]))
        result = {"chip": "tahiti", "compute_units": 32, "memory_mib": 3072, "algo": "cn/gpu", "streams": 1}
        self.write("cnocl/tuned.json", {"version": 1, "results": [{**result, "settings": {"intensity": 1024}}]})
        self.assertIn("renewed", self.set_up(config))
        self.assertEqual(nonces(parse(config)["cuda"]["cn/gpu"][0]), 1024)

    def test_a_file_that_xmrig_has_saved_since_is_up_to_date(self):
        config = self.config()
        self.set_up(config)
        saved = parse(config)
        saved["cuda"]["cn/r"][0].update(bfactor=0, bsleep=0, affinity=-1)
        self.assertEqual(self.set_up(self.config(**saved, **{"algo-perf": {"cn/r": 500.0}})), "")

    def test_the_lists_do_not_depend_on_the_memory_that_is_free_at_the_moment(self):
        config = self.config()
        self.set_up(config)
        self.play({**TAHITI, "free_mem": 600 << 20})
        self.assertEqual(self.set_up(config), "")

    def test_what_xmrig_cannot_read_is_mended(self):
        clean = self.write("clean.json", TYPED)
        self.set_up(clean)
        for text in (
            "\ufeff" + TYPED,
            TYPED.replace("true", "True"),
            TYPED.replace(": ", ":\xa0"),
            TYPED.replace("\n", "\r"),
        ):
            config = self.folder / "xmrig.json"
            config.write_bytes(text.encode())
            self.assertIn("mended", self.set_up(config))
            self.assertEqual(config.read_bytes(), clean.read_bytes())

    def test_a_list_that_was_pasted_above_xmrigs_false_is_not_overruled_and_a_hint_goes(self):
        members = '"devices-hint": "1", "cn/0": [{"index": 0, "blocks": 1, "threads": 8}], "cn/0": false'
        config = self.write("xmrig.json", '{"cuda": {' + members + "}}")
        self.assertRegex(self.set_up(config), "stood twice.*devices-hint")
        self.assertNotIn("devices-hint", config.read_text())
        self.assertEqual(config.read_text().count('"cn/0"'), 1)
        self.assertEqual(parse(config)["cuda"]["cn/0"][0]["index"], 0)

    def test_lists_for_other_algorithms_are_removed_with_a_word_on_the_loss(self):
        config = self.reported("old-kawpow-list.json")
        self.assertIn("no longer mine KawPow", self.set_up(config))
        self.assertNotIn("kawpow", parse(config)["cuda"])
        threads = [{"index": 0, "threads": 32, "blocks": 8, "affinity": 3}]
        config = self.config(cuda={"rx": threads, "rx/wow": threads, "*": threads, "cn-heavy": threads})
        self.assertIn("no longer mine RandomX", self.set_up(config))
        cuda = parse(config)["cuda"]
        self.assertFalse({"rx", "rx/wow", "*", "cn-heavy"} & cuda.keys())
        self.assertEqual(cuda["cn-heavy/xhv"][0]["affinity"], 3)

    def test_xmrigs_own_opencl_keeps_all_but_cryptonight(self):
        kawpow = [{"index": 0, "intensity": 9437184}]
        config = self.config(opencl={"enabled": True, "kawpow": kawpow, "cn/2": [{"index": 0, "intensity": 8}]})
        self.assertIn("keeps the rest", self.set_up(config))
        opencl = parse(config)["opencl"]
        self.assertEqual([opencl[key] for key in ("enabled", "kawpow", "cn/2", "cn/gpu")], [True, kawpow, False, False])

    def test_xmrigs_own_opencl_is_turned_off_where_it_would_start_the_driver_before_the_fork(self):
        config = self.config(background=True, opencl=True)
        self.assertIn("background", self.set_up(config))
        self.assertEqual(parse(config)["opencl"], {"enabled": False})

    def test_timings_from_before_and_failed_ones_are_removed(self):
        config = self.reported("cpu-timings.json")
        self.assertIn("times them again", self.set_up(config))
        saved = parse(config)
        self.assertEqual([name for name in saved["algo-perf"] if name.startswith("cn")], [])
        self.assertEqual(saved["algo-perf"]["rx/0"], 2300)
        saved["algo-perf"].update({"cn/gpu": -1.0, "cn/r": 500.0})
        config.write_text(json.dumps(saved))
        self.assertIn("times them again", self.set_up(config))
        self.assertNotIn("cn/gpu", parse(config)["algo-perf"])

    def test_xmrig_keeps_its_health_report_only_where_it_can_read_every_card(self):
        geforce = {"like": "nvidia-gtx1650", "pci": "01:00.0", "nv_compute_capability": 75}
        nvml = str(self.write("nvml.so", ""))
        for count, library, seconds in ((1, nvml, 5), (2, nvml, 0), (1, False, 0), (1, nvml + ".gone", 0)):
            self.play(*[geforce, TAHITI][:count])
            config = self.config(cuda={"nvml": library}, **{"health-print-time": 5})
            self.set_up(config, "--force")
            self.assertEqual(parse(config)["health-print-time"], seconds)

    def start_unit(self, name):
        """Runs what comes before the miner, for card 1. Returns the miner's command line and its config."""
        unit = (ROOT / "examples" / name).read_text().replace("/home/miner", str(self.folder)).replace("%i", "1")
        env = {**self.env, **dict(re.findall(r"^Environment=(\w+)=(.*)", unit, re.MULTILINE))}
        env["PATH"] = os.path.dirname(os.environ["CNOCL_COMMAND"]) + os.pathsep + env["PATH"]
        for command in re.findall(r"^ExecStartPre=-?(.*)", unit, re.MULTILINE):
            subprocess.run(shlex.split(command), env=env, check=True, capture_output=True)
        miner = shlex.split(re.findall(r"^ExecStart=(.*)", unit, re.MULTILINE)[0])
        return miner, self.folder / miner[miner.index("--config") + 1]

    def test_the_units_set_up_what_they_mine_with_and_one_for_a_single_card_starts_no_cpu_miner(self):
        self.play(TAHITI, PITCAIRN)
        self.write("card-1.json", {"threads": [{"device": 1}]})
        for name, cards in {"cnocl-miner.service": [0, 1], "cnocl-miner@.service": [1]}.items():
            self.config()
            miner, config = self.start_unit(name)
            self.assertEqual([thread["index"] for thread in parse(config)["cuda"]["cn/r"]], cards)
            self.assertEqual("--no-cpu" in miner, len(cards) == 1)

    def test_a_single_cards_unit_keeps_its_timings_and_takes_a_new_wallet_from_a_file_of_any_age(self):
        self.write("card-1.json", {})
        self.config()
        _, copy = self.start_unit("cnocl-miner@.service")
        copy.write_text(json.dumps({**parse(copy), "algo-perf": {"cn/r": 500.0}}))
        self.start_unit("cnocl-miner@.service")
        self.assertEqual(parse(copy)["algo-perf"], {"cn/r": 500.0})
        os.utime(self.config(pools=POOLS * 2), (1, 1))
        self.start_unit("cnocl-miner@.service")
        self.assertEqual(parse(copy)["pools"], POOLS * 2)

    def test_a_single_cards_unit_mines_on_a_card_that_the_shared_config_has_yet_to_list(self):
        self.set_up(self.config())
        self.play(TAHITI, {**PITCAIRN, "pci": "06:00.0"})
        self.write("card-1.json", {"threads": [{"device": 1}]})
        _, copy = self.start_unit("cnocl-miner@.service")
        self.assertEqual([thread["index"] for thread in parse(copy)["cuda"]["cn/r"]], [1])


class Refusing(SetupCase):
    def test_a_config_whose_only_pool_is_not_for_cryptonight(self):
        self.check_refused(self.reported("kawpow-pool.json"), "every pool in this config is for KawPow")
        pools = [{**POOLS[0], "coin": "Monero"}, {**POOLS[0], "algo": "cn/r", "enabled": False}]
        self.check_refused(self.config(pools=pools), "RandomX")
        self.assertTrue(self.set_up(self.config(pools=pools), "--force"))
        self.assertTrue(self.set_up(self.config(pools=pools + POOLS)))

    def test_a_rig_with_no_card(self):
        self.env.update(OCL_ICD_VENDORS=str(self.folder), OCL_ICD_FILENAMES="")
        config = self.config()
        self.check_refused(config, "(?s)driver.*--force", status=1)
        self.assertIn("libcnocl.so", self.set_up(config, "--force"))

    def test_a_rig_whose_gpus_are_gone_and_that_would_mine_on_its_cpu(self):
        self.set_up(self.write("earlier.json", {}))
        self.play({"like": "tahiti-catalyst", "device_type": "CPU"})
        config = self.config()
        self.check_refused(config, "there was one before", status=1)
        self.assertIn("for device 0", self.set_up(config, "--force"))
        self.assertEqual(self.set_up(config), "")

    def test_a_record_that_is_a_link(self):
        other = self.write("other", "Not setup's.")
        (self.folder / "xmrig.json.undo").symlink_to(other)
        self.assertIn("is a link", self.cnocl("setup", self.config(), status=2).stderr)
        self.assertEqual(other.read_text(), "Not setup's.")

    def test_a_broken_file_or_another_programs(self):
        self.check_refused(self.write("x.json", '{"pools": [{\n"user": "WALLET" "pass": "x"}]}'), "line 2.*comma")
        for text in ('{"threads": []}', '"pool_list": []', '{"devices": []}', '"pools": []'):
            self.check_refused(self.write("x.json", text), "not a config of XMRig")

    def test_a_path_that_xmrig_would_misread(self):
        self.check_refused(self.config(), "misread", "--library", self.write("${HOME}.so", ""))

    def test_a_miner_that_loads_no_plugin(self):
        config = self.config()
        static = self.write("static", "\x7fELF pluginVersion cnHash")
        self.check_refused(config, "cannot load a plugin", "--miner", static, status=1)
        stock = self.write("stock", "\x7fELF /lib64/ld-linux-x86-64.so.2 pluginVersion cnHash")
        self.assertIn("lacks cn/gpu", self.cnocl("setup", config, "--miner", stock).stdout)
        fork = self.write("fork.exe", "MZ pluginVersion cnHash cn/gpu")
        self.assertEqual(self.json("setup", config, fork)["miner"], {"loads_plugins": True, "knows_cn_gpu": True})


class Keeping(SetupCase):
    def test_a_dry_run_says_the_same_and_writes_nothing(self):
        config = self.config()
        changes = self.json("setup", config, "--dry-run")["changes"]
        self.assertEqual(list(self.folder.iterdir()), [config])
        self.assertEqual(parse(config), {"pools": POOLS})
        self.assertEqual(self.set_up(config), " ".join(changes))

    def test_undo_restores_what_release_0_3_0_changed_even_after_another_run(self):
        samples = ROOT / "tests/samples/release-0.3.0"
        for runs_again in (False, True):
            config = self.write("xmrig.json", (samples / "xmrig.json").read_text())
            self.write("xmrig.json.undo", (samples / "xmrig.json.undo").read_text())
            if runs_again:
                self.play(TAHITI, PITCAIRN)
                self.assertIn("for devices 0, 1", self.set_up(config))
            self.cnocl("setup", config, "--undo")
            self.assertEqual(config.read_text(), (samples / "xmrig-before.json").read_text())

    def test_comments_are_not_joined_where_a_last_member_goes(self):
        text = '{"cuda": {"enabled": true, "loader": null, // One.\n  "kawpow": [/* Two,\n  and more. */]\n}}'
        config = self.write("xmrig.json", text)
        self.set_up(config)
        self.assertRegex(config.read_text(), r"// One\.\n\s*/\* Two,\n  and more\. \*/")

    def test_undo_takes_back_all_runs_and_keeps_later_changes(self):
        config = self.write("xmrig.json", TYPED)
        self.set_up(config)
        self.play(TAHITI, PITCAIRN)
        self.set_up(config)
        self.cnocl("setup", config, "--undo")
        self.assertEqual(config.read_text(), TYPED)
        self.assertIn("nothing to undo", self.cnocl("setup", config, "--undo", status=2).stderr)

        config = self.config(cuda={"enabled": False})
        self.set_up(config)
        saved = parse(config)
        saved["cuda"]["loader"] = "other.so"
        self.config(**{**saved, "pools": POOLS * 2})
        self.assertIn('"loader" in "cuda" has been changed since', self.cnocl("setup", config, "--undo").stdout)
        self.assertEqual(parse(config), {"pools": POOLS * 2, "cuda": {"enabled": False, "loader": "other.so"}})

    def test_undo_brings_back_an_edit_between_two_runs_and_no_rate_that_was_timed_with_cnocl(self):
        config = self.config(cuda={"loader": "first.so"}, **{"algo-perf": {"cn/r": 40.0}})
        self.set_up(config)
        saved = parse(config)
        saved["cuda"]["loader"] = "second.so"
        self.config(**{**saved, "algo-perf": {"cn/r": 500.0, "cn/gpu": 700.0}})
        self.set_up(config)
        self.cnocl("setup", config, "--undo")
        self.assertEqual(parse(config), {"pools": POOLS, "cuda": {"loader": "second.so"}, "algo-perf": {"cn/r": 40.0}})

    def test_undo_leaves_another_file_of_the_same_name_alone(self):
        self.set_up(self.reported("old-kawpow-list.json"))
        other = {"cuda": {}, "algo-perf": {"cn/r": 40.0}}
        config = self.write("old-kawpow-list.json", other)
        self.assertIn("nothing to undo", self.cnocl("setup", config, "--undo", status=2).stderr)
        self.assertEqual(parse(config), other)

    def test_no_command_writes_over_a_wallet(self):
        config = self.write("xmrig.json", TYPED)
        amd_txt = ROOT / "tests/samples/configs/stak-2.0-minimal.txt"
        for command in (("import", amd_txt), ("schema",), ("xmrig",)):
            for force in ((), ("--force",)):
                error = self.cnocl("config", *command, "-o", config, *force, status=2).stderr
                self.assertIn("cnocl setup", error)
                self.assertNotIn("--force", error)
        self.assertEqual(config.read_text(), TYPED)

    def test_all_copies_stay_as_private_as_the_file_and_beside_it(self):
        config = self.write("private/xmrig.json", TYPED)
        config.chmod(0o640)
        earlier = self.write("private/xmrig.json.bak", "earlier")
        link = self.folder / "link.json"
        link.symlink_to(config)
        backup = self.folder / self.json("setup", link)["backup"]
        self.assertEqual((backup.parent, backup.read_text(), earlier.read_text()), (config.parent, TYPED, "earlier"))
        self.assertTrue(link.is_symlink())
        self.assertEqual({each.stat().st_mode & 0o777 for each in config.parent.iterdir() if each != earlier}, {0o640})

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file to another owner")
    def test_under_sudo_the_files_keep_their_owner_and_group(self):
        config = self.write("miner/xmrig.json", TYPED)
        shutil.chown(config, NOBODY, NOBODY)
        self.set_up(config)
        owners = [(each.stat().st_uid, each.stat().st_gid) for each in config.parent.iterdir()]
        self.assertEqual(owners, [(NOBODY, NOBODY)] * 3)
        self.assertFalse((self.folder / "cnocl").exists())

    def test_a_full_disk_leaves_the_file_as_it_was_and_no_part_of_a_copy(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

        text = TYPED + "// Notes.\n" * 5000
        config = self.write("miner/xmrig.json", text)
        command = [os.environ["CNOCL_COMMAND"], "setup", config]
        result = subprocess.run(command, env=self.env, preexec_fn=limit_files, capture_output=True, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"cannot write", result.stderr)
        self.assertEqual((list(config.parent.iterdir()), config.read_text()), ([config], text))


unittest.main()
