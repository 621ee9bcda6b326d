"""cnocl algos, tuned, status and help; files of blobs; and what becomes of output."""

import os
import signal
import subprocess
import unittest

from command import ROOT, CommandCase, load

SCAN = next(each for each in load("vectors/scans.json") if each["note"] == "last nonce is 0xFFFFFFFF")
BLOBS = [SCAN["blob"][:78] + (SCAN["start"] + i).to_bytes(4, "little").hex() + SCAN["blob"][86:] for i in range(8)]
HASHES = SCAN["hashes"][:8]
HASH_FILE = ("hash", "-a", SCAN["algo"], "--file")
AMD_TXT = ROOT / "tests/samples/configs/stak-2.0-minimal.txt"


class Everyday(CommandCase):
    def shell(self, line):
        command = ["sh", "-c", line, os.environ["CNOCL_COMMAND"]]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)

    def start(self, *arguments):
        command, pipe = [os.environ["CNOCL_COMMAND"], *map(str, arguments)], subprocess.PIPE
        return subprocess.Popen(command, env=self.env, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    def test_algos_lists_all_21(self):
        algos = {each["name"]: each for each in self.json("algos")["algos"]}
        self.assertEqual(len(algos), 21)
        self.assertIn("Ryo", algos["cn/gpu"]["coins"])
        self.assertRegex(self.cnocl("algos").stdout, r"cn/upx2 +128 KiB +uPlexa")

    def test_help_needs_no_flag(self):
        self.assertEqual(self.cnocl().stdout, self.cnocl("--help").stdout)
        self.assertEqual(self.cnocl("help").stdout, self.cnocl("--help").stdout)
        self.assertNotIn(">", self.cnocl("help", "config", "import").stdout)

    def test_plan_shows_defines_only_when_asked(self):
        self.assertNotIn("CN_MASK", self.cnocl("plan", "-a", "cnr").stdout)
        self.assertIn("CN_MASK", self.cnocl("plan", "-a", "cnr", "--defines").stdout)

    def test_an_output_file_is_never_overwritten_unasked(self):
        config = self.write("config.json", "{}")
        for command in (("import", AMD_TXT), ("schema",), ("xmrig",)):
            self.assertIn("--force", self.cnocl("config", *command, "-o", config, status=2).stderr)
        self.assertEqual(config.read_text(), "{}")
        self.cnocl("config", "import", AMD_TXT, "-o", config, "--force")
        self.assertEqual(config.read_text(), self.cnocl("config", "import", AMD_TXT).stdout)

    def test_tuned_results_are_listed_and_forgotten(self):
        result = {"chip": "tahiti", "compute_units": 32, "memory_mib": 3072, "streams": 2, "settings": {}}
        results = [dict(result, algo="cn/r"), dict(result, algo="cn/gpu")]
        self.write("cnocl/tuned.json", {"version": 1, "results": results})
        self.assertIn("match no card here", self.cnocl("plan", "-a", "cn/r").stderr)
        self.assertRegex(self.cnocl("tuned", "list").stdout, "tahiti +32 +3072 +cn/r .* none")
        self.cnocl("tuned", "forget", status=2)
        self.assertEqual(self.json("tuned", "forget", "--device", "0")["results"], [])
        self.assertEqual(len(self.json("tuned", "forget", "-a", "cn-gpu", "--device", "Tahiti")["results"]), 1)
        self.assertEqual([each["algo"] for each in self.json("tuned", "list")["results"]], ["cn/r"])

    def test_status_without_a_miner_fails(self):
        self.assertEqual(self.json("status", status=1), {"devices": []})
        self.assertIn("cnocl_devices 0\n", self.cnocl("status", "--prometheus", status=1).stdout)

    def test_bench_measures_each_algorithm_with_each_value_and_ends_in_one_table(self):
        arguments = ("bench", "-a", "cn/upx2,cn-pico", "--seconds", 0.1, "--streams", "1,2", "--intensity", 4)
        results = self.json(*arguments)["results"]
        self.assertEqual([each["algo"] for each in results], ["cn/upx2", "cn/upx2", "cn-pico", "cn-pico"])
        self.assertEqual(results[1]["settings"], {"streams": 2, "intensity": 4})
        self.assertEqual(2 * results[0]["devices"][0]["memory_bytes"], results[1]["devices"][0]["memory_bytes"])
        table = self.cnocl(*arguments).stdout.splitlines()[-5:]
        self.assertEqual(table[0].split(), ["algo", "device", "H/s", "watts", "H/joule"])

    def test_a_file_of_blobs_gives_the_same_however_it_was_saved(self):
        messy = "\ufeff" + "\r\n\r\n".join(f" 0X{blob.upper()}\t7" for blob in BLOBS)
        for text in ("\n".join(BLOBS) + "\n", "\r".join(BLOBS), messy):
            self.assertEqual(self.cnocl(*HASH_FILE, self.write("blobs", text)).stdout.split(), HASHES)
            self.assertEqual(self.json(*HASH_FILE, "-", stdin=text), {"hashes": HASHES})
        self.assertEqual(self.json(*HASH_FILE, "-", "--cpu", stdin=messy), {"hashes": HASHES})
        self.assertEqual(self.json(*HASH_FILE, "-", stdin=""), {"hashes": []})

    def test_a_bad_line_is_named_after_the_hashes_before_it(self):
        for line, cause in {"0g": "not hex", "00 1.5": "height", "00 1 2": "more on it", "0" * 9999: "4096"}.items():
            result = self.cnocl(*HASH_FILE, "-", "--cpu", stdin=f"{BLOBS[0]}\n\n{line}\n{BLOBS[1]}\n", status=2)
            self.assertEqual(result.stdout.split(), HASHES[:1])
            self.assertRegex(result.stderr, f"standard input, line 3: .*{cause}")
        self.assertIn("needs the block", self.cnocl("hash", "-a", "cn/r", "--file", "-", stdin="00", status=2).stderr)

    def test_each_line_is_answered_before_the_next_is_sent(self):
        with self.start(*HASH_FILE, "-") as process:
            for blob, expected in zip(BLOBS[:3], HASHES, strict=False):
                print(blob, file=process.stdin, flush=True)
                self.assertEqual(process.stdout.readline(), expected + "\n")

    def test_scan_prints_as_it_goes_and_ctrl_c_loses_no_winner(self):
        scan = ("scan", "-a", "cn/upx2", "--blob", "00" * 76, "--start", 0, "--count", 2**32, "--difficulty", 1)
        with self.start(*scan, "--no-check") as process:
            lines = [process.stdout.readline()]
            process.send_signal(signal.SIGINT)
            lines += process.stdout.readlines()
            self.assertIn(f"--start {len(lines)} ", process.stderr.read())
        self.assertEqual(process.returncode, 1)
        self.assertEqual([int(line.split()[0]) for line in lines], list(range(len(lines))))

    def test_a_stratum_target_is_explained(self):
        scan = ("scan", "-a", "cn/0", "--blob", "00" * 76, "--start", 0, "--count", 1, "--target", "99999919")
        self.assertIn("means difficulty 10;", self.cnocl(*scan, status=2).stderr)

    def test_a_dead_standard_error_costs_no_result_and_a_dead_output_never_passes(self):
        expected = self.cnocl("config", "import", AMD_TXT).stdout
        for redirection in ("2>/dev/full", "2>&-"):
            result = self.shell(f'"$0" config import "{AMD_TXT}" {redirection}')
            self.assertEqual((result.returncode, result.stdout), (0, expected))
        for command in ("algos", "config schema", "plan -a cn/r --json", "hash -a cn/upx2 --cpu 00", "--help"):
            for redirection in (">/dev/full", ">&-"):
                result = self.shell(f'"$0" {command} {redirection}')
                self.assertEqual(result.returncode, 1, command)
                self.assertIn("cannot write the result to standard output", result.stderr)

    def test_too_many_described_devices_are_refused(self):
        rig = self.write("rig.json", {"devices": [{}] * 27000})
        self.assertIn("the limit is 100", self.cnocl("plan", "-a", "cn/r", "--describe", rig, status=2).stderr)


unittest.main()
