"""cnocl setup, from a pool and a wallet to the command that mines."""
# mypy: allow-untyped-defs, allow-untyped-calls

import json
import shlex
import unittest

from setup_case import POOLS, SetupCase, parse

MINE = ("--pool", "POOL:1", "--wallet", "WALLET")
CONCEAL = (*MINE, "--algo", "conceal")
PLACEHOLDER = {"algo": None, "coin": None, "url": "elsewhere:2", "user": "YOUR_WALLET_ADDRESS", "pass": "x"}
TIMED = "cn/r cn-lite/1 cn-pico cn/ccx cn/gpu cn-heavy/xhv argon2/chukwav2 kawpow ghostrider flex rx/0 rx/graft rx/arq"


def offered(config):
    return [name for name, value in parse(config)["cuda"].items() if isinstance(value, list)]


def pools(config):
    return [(pool["url"], pool["user"], pool.get("algo")) for pool in parse(config)["pools"]]


class Starting(SetupCase):
    def setUp(self):
        super().setUp()
        self.new = self.folder / "my miner/config.json"

    def test_one_command_makes_a_private_file_and_ends_with_the_next_one(self):
        fork = self.write("my miner/xmrig", "\x7fELF /lib64/ld-linux pluginVersion cnHash cn/gpu")
        output = self.cnocl("setup", self.new, *CONCEAL, "--tls", "--miner", fork).stdout
        self.assertEqual(shlex.split(output.splitlines()[-1]), [str(fork), "--config", str(self.new)])
        self.assertNotIn("before it logs in", output)
        made = parse(self.new)
        self.assertEqual((pools(self.new), made["pools"][0]["tls"]), ([("POOL:1", "WALLET", "cn/gpu")], True))
        self.assertEqual((made["cpu"], "donate-level" in made), ({"enabled": False}, False))
        self.assertEqual({each.stat().st_mode & 0o777 for each in self.new.parent.glob("config*")}, {0o600})
        self.cnocl("setup", self.new, "--undo")
        self.assertFalse(self.new.exists())

    def test_the_fork_has_nothing_to_time_and_a_pool_nothing_to_choose(self):
        self.set_up(self.new, *CONCEAL)
        self.assertEqual(parse(self.new)["algo-perf"], dict.fromkeys([*TIMED.split(), "panthera"], -1))
        self.assertEqual(offered(self.new), ["cn/gpu"])
        self.assertEqual(self.set_up(self.new), "")

        self.new.write_text(self.new.read_text().replace('"algo": "cn/gpu"', '"algo": "cn-pico"'))
        self.set_up(self.new)
        self.assertEqual(offered(self.new), ["cn-pico"])

    def test_a_pool_that_chooses_the_coin_gets_real_rates_and_the_wait_is_named(self):
        self.set_up(self.new, *CONCEAL)
        output = self.cnocl("setup", self.new, *MINE).stdout
        self.assertIn("6 algorithms before it logs in, for at least 2 minutes", output)
        self.assertEqual(len(offered(self.new)), 21)
        self.assertEqual([name for name in parse(self.new)["algo-perf"] if name.startswith("cn")], [])

        other = self.folder / "other.json"
        result = self.json("setup", other, "--pool", "moneroocean.invalid:1", "--wallet", "WALLET", "--algo", "ryo")
        self.assertEqual((result["timing_seconds"], "algo-perf" in parse(other)), (20, False))

    def test_the_wait_follows_the_backends_and_the_rates_that_are_there(self):
        cases: tuple[tuple[dict[str, object], int], ...] = (
            ({}, 13 * 20),
            ({"cpu": False, "bench-algo-time": 5}, 6 * 5),
            ({"cpu": False, "opencl": True, "algo-perf": {"kawpow1": 1e6, "rx/0": -1}}, 9 * 20),
        )
        for members, seconds in cases:
            self.assertEqual(self.json("setup", self.config(**members), "--dry-run")["timing_seconds"], seconds)

    def test_the_downloads_pool_is_replaced_and_comes_back(self):
        download = {"cpu": {"enabled": True}, "donate-level": 1, "pools": [PLACEHOLDER]}
        for url in ("POOL:1", PLACEHOLDER["url"]):
            config = self.write("xmrig.json", download)
            result = self.cnocl("setup", config)
            self.assertIn("YOUR_WALLET_ADDRESS is no wallet", result.stderr)
            self.assertRegex(result.stdout, r"\ncnocl setup .* --wallet .*\n$")
            self.set_up(config, "--pool", url, "--wallet", "WALLET", "--algo", "Conceal")
            self.assertEqual(pools(config), [(url, "WALLET", "cn/gpu")])
            self.assertEqual((parse(config)["cpu"], parse(config)["donate-level"]), ({"enabled": True}, 1))
            self.cnocl("setup", config, "--undo")
            self.assertEqual(parse(config), download)

    def test_other_pools_stay_and_a_mistyped_wallet_does_not(self):
        config = self.config(cpu=False, pools=[{**POOLS[0], "algo": "cn/r"}])
        self.set_up(config, "--pool", "POOL:1", "--wallet", "WALET", "--algo", "conceal")
        self.set_up(config, *CONCEAL)
        self.assertEqual(pools(config), [("POOL:1", "WALLET", "cn/gpu"), ("POOL", "WALLET", "cn/r")])
        self.assertEqual(len(offered(config)), 21)

    def test_undo_knows_its_pool_after_xmrig_has_saved_it_and_keeps_one_with_another_wallet(self):
        for edit, left in (({"coin": None, "pass": None, "enabled": True}, 1), ({"user": "NEW"}, 2)):
            config = self.config()
            self.set_up(config, *CONCEAL)
            saved = parse(config)
            saved["pools"][0].update(edit)
            config.write_text(json.dumps(saved))
            self.cnocl("setup", config, "--undo")
            self.assertEqual(parse(config)["pools"], saved["pools"][-left:])

    def test_the_record_of_a_made_file_is_not_applied_to_one_that_is_unpacked_over_it(self):
        self.set_up(self.new, *CONCEAL)
        self.new.write_text(json.dumps({"cpu": {"enabled": False}, "cuda": {"cn/0": False}}))
        self.assertIn("nothing to undo", self.cnocl("setup", self.new, "--undo", status=2).stderr)

    def test_bad_flags_and_a_dry_run_make_no_file(self):
        for options, cause in (
            ((), "add --pool"),
            (("--pool", "POOL:1"), "--wallet"),
            *((("--pool", url, "--wallet", "W"), "HOST:PORT") for url in ("POOL", "POOL:0", "https://POOL:1", ":1")),
            (("--pool", "POOL:1", "--wallet", "WAL LET"), "copy it again"),
            ((*MINE, "--algo", "monero"), "ask the pool"),
        ):
            self.assertIn(cause, self.cnocl("setup", self.new, *options, status=2).stderr)
        stock = self.write("stock", "MZ pluginVersion cnHash")
        self.assertIn("lacks cn/gpu", self.cnocl("setup", self.new, *CONCEAL, "--miner", stock, status=1).stderr)
        self.cnocl("setup", self.new, "--pool", "stratum+ssl://[::1]:443", "--wallet", "W", "--dry-run")
        self.assertFalse(self.new.parent.exists())


class Names(SetupCase):
    def test_a_name_that_only_cnocl_knows_becomes_xmrigs(self):
        for pool, known in (
            ('{"algo": "ryo"}', "cn/gpu"),
            ('{"algo": "cryptonight_upx"}', "cn/upx2"),
            ('{"algo": "CN-GPU"}', "cn/gpu"),
            ('{"algo": "conceal"}', "cn/gpu"),
            ('{"algo": null, "coin": "conceal"}', "cn/gpu"),
            ('{"coin": "CCX"}', "cn/gpu"),
        ):
            config = self.config(pools=[POOLS[0], POOLS[0] | json.loads(pool)])
            before = parse(config)
            self.assertIn(f'Pool 2 now has "algo": "{known}"', self.set_up(config))
            self.assertEqual([algo for _, _, algo in pools(config)], [None, known])
            self.cnocl("setup", config, "--undo")
            self.assertEqual(parse(config), before)

    def test_a_name_that_xmrig_knows_stays(self):
        for pool in ({"algo": "CryptoNight-Heavy/XHV"}, {"algo": "cn_turtle"}, {"coin": "SUMO", "algo": "ryo"}):
            config = self.config(pools=[{**POOLS[0], **pool}])
            self.assertEqual(self.json("setup", config)["warnings"], [])
            self.assertEqual(parse(config)["pools"], [{**POOLS[0], **pool}])

    def test_a_pool_that_may_not_work_gets_a_warning(self):
        for algo, words in (
            ("cn/conceal", "use cn/gpu"),
            ("cryptonight_conceal", "use cn/gpu"),
            ("cn/gpy", 'did you mean "cn/gpu"'),
        ):
            self.assertIn(words, self.cnocl("setup", self.config(pools=[{**POOLS[0], "algo": algo}])).stderr)
        self.assertIn("use cn/gpu", self.cnocl("setup", self.config(), *MINE, "--algo", "cn/conceal").stderr)
        self.assertIn("no pool", self.cnocl("setup", self.config(pools=[{"url": "POOL", "enabled": False}])).stderr)

    def test_an_old_miners_file_is_named_with_two_commands_that_work(self):
        old = {"algo": "cryptonight-lite", "threads": [{"index": 0, "intensity": 640, "worksize": 8}]}
        config = self.write("old.json", {**old, "pools": [{"url": "POOL:1", "user": "WALLET", "variant": 1}]})
        self.check_refused(config, "xmrig-amd's file")
        new = self.folder / "new.json"
        for line in self.cnocl("setup", config, status=2).stderr.splitlines()[1:]:
            self.cnocl(*shlex.split(line.replace("xmrig/config.json", shlex.quote(str(new))))[2:])
        self.assertEqual(pools(new), [("POOL:1", "ADDRESS", "cn-lite/1")])
        self.assertEqual(self.json("plan", "--algo", "cn-lite/1")["threads"][0]["intensity"], 640)

    def test_xmr_staks_files_are_named_too(self):
        amd = self.write("amd.txt", '"gpu_threads_conf": [],')
        self.check_refused(amd, r"(?s)xmr-stak's file.*pools\.txt.*import \S+amd\.txt -o.*--pool HOST:PORT")
        pool = '{"pool_address": "POOL:1", "wallet_address": "WALLET", "use_tls": true}'
        config = self.write("pools.txt", f'"pool_list": [\n{pool}], "currency": "ryo",')
        self.check_refused(config, r"(?s)line 2.*import \S+amd\.txt -o.*POOL:1 --wallet ADDRESS --algo cn/gpu --tls")


unittest.main()
