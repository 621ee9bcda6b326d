"""cnocl probe, check, scan and bench, on a card that the fault layer plays."""

import json
import os
import unittest

from command import CommandCase, load

VECTORS = load("vectors/probes.json")
CARD = {"like": "tahiti-catalyst", "compute_units": 1}
CHECK = ("check", "--algo", "cn/upx2")
THREAD = {"device": "Tahiti", "intensity": 8, "worksize": 8, "unroll": 2, "deadline_ms": 600000}
JH_CONSTANT = "0x67F815DFA2DED572"


def corrupt(kernel, **keys):
    return {"call": "clEnqueueReadBuffer", "effect": "corrupt", "kernel": kernel, **keys}


def failed_rows(device):
    return [row["name"] for row in device["checks"] if row["result"] != "pass"]


class Faults(CommandCase):
    def setUp(self):
        super().setUp()
        threads = [THREAD] * 2
        self.env["CNOCL_CONFIG"] = str(self.write("config.json", {"version": 1, "threads": threads}))
        self.env.update(OPENCL_LAYERS=os.environ["CNOCL_FAULT_LAYER"], POCL_DEVICES="pthread pthread")

    def cnocl(self, *arguments, faults=(), devices=(CARD,), status=0):
        self.env["CNOCL_FAULTS"] = json.dumps({"devices": devices, "faults": faults})
        return super().cnocl(*arguments, status=status)

    def test_a_sound_card_passes_and_its_report_can_be_replayed(self):
        report = self.cnocl(*CHECK, "--seconds", 1, "--json").stdout
        (device,) = json.loads(report)["devices"]
        self.assertTrue(json.loads(report)["ok"])
        names = ["int64", "aes", "sha256d", "ec", "cn/upx2", "load cn/upx2"]
        self.assertEqual([(row["name"], row["result"]) for row in device["checks"]], [(n, "pass") for n in names])
        (self.folder / "report.json").write_text(report)
        plan = self.json("plan", "--algo", "cn/2", "--describe", self.folder / "report.json")
        self.assertEqual(plan["family"], "tahiti")

    def test_a_fault_fails_its_own_row_alone(self):
        faults = {name: corrupt(f"probe_{name}") for name in ("int64", "aes", "sha256d", "ec")}
        faults["cn/upx2"] = corrupt("finalize", first_byte=12, record_bytes=36, times=1)
        faults["load cn/upx2"] = corrupt("finalize", first_byte=12, record_bytes=36, after=8, one_in=10)
        for name, fault in faults.items():
            with self.subTest(name):
                seconds = 600 if name.startswith("load") else 0
                report = self.json(*CHECK, "--seconds", seconds, faults=[fault], status=1)
                self.assertFalse(report["ok"])
                self.assertEqual(failed_rows(report["devices"][0]), [name])

    def test_a_fault_that_does_not_repeat_points_to_the_overclock(self):
        once = corrupt("finalize", first_byte=12, record_bytes=36, after=1, times=1)
        row = self.json(*CHECK, faults=[once], status=1)["devices"][0]["checks"][-1]
        self.assertIn("0 of 3 more tries were wrong", row["detail"])
        self.assertIn("the overclock", row["points_to"])

    def test_a_miscompiled_kernel_is_named_with_its_phase_and_the_setting_that_avoids_it(self):
        def miscompiled(kernel, condition):
            step = "slot->tally += end - begin;"
            wrong = f"{{ {step} if (begin == 0 && {condition}) slot->h[0] += 1; }}"
            return [
                {
                    "call": "clCreateProgramWithSource",
                    "effect": "replace",
                    "source": kernel,
                    "text": step,
                    "with": wrong,
                }
            ]

        self.write("config.json", {"threads": [{**THREAD, "fill_worksize": 4}]})
        faults = miscompiled("cn2_fold", "get_local_size(0) == 32")
        result = self.cnocl(*CHECK, "--seconds", 1, faults=faults, status=1)
        for row in ("cn/upx2", "load cn/upx2"):
            self.assertRegex(result.stdout, rf'\n{row} +FAIL +the driver\'s compiler: avoid it with "fill_worksize": 8')
        self.assertIn("wrong in the same way, first in cn2; the plainest kernel is right", result.stdout)
        self.assertNotIn("do not mine", result.stdout)
        self.write("config.json", {"threads": [{**THREAD, "fill_worksize": 8}]})
        self.assertTrue(self.json(*CHECK, faults=faults)["ok"])

        # This one shows only in a batch of several work-groups.
        self.write("config.json", {"threads": [{**THREAD, "fill_worksize": 4, "intensity": 16}]})
        faults = miscompiled("cn2_fold", "get_local_size(0) == 32 && hash >= 8")
        load_row = self.json(*CHECK, "--seconds", 1, faults=faults, status=1)["devices"][0]["checks"][-1]
        self.assertEqual((load_row["name"], load_row["cure"]), ("load cn/upx2", {"fill_worksize": 8}))

        result = self.cnocl(*CHECK, faults=miscompiled("cn1_mix", "true"), status=1)
        self.assertIn("first in cn1; the plainest kernel is wrong too", result.stdout)
        self.assertIn("do not mine", result.stdout)

    def test_launches_that_do_nothing_fail_every_row_of_that_card_alone(self):
        fault = {"call": "clEnqueueNDRangeKernel", "effect": "skip", "device": 1}
        table = self.cnocl(*CHECK, faults=[fault], devices=[CARD, dict(CARD, pci="04:00.0")], status=1).stdout
        for name in ("int64", "aes", "sha256d", "ec", "cn/upx2"):
            self.assertRegex(table, rf"\n{name} +pass +FAIL +\w")

    def test_int64_prints_operands_expected_and_got(self):
        self.assertTrue(self.json("probe", "int64")["ok"])
        text = self.cnocl("probe", "int64", faults=[corrupt("probe_int64")], status=1).stdout
        self.assertIn(f"signed mul_hi({0:#018x}, {0:#018x}): expected {0:#018x}, got {1:#018x}", text)

    def test_nvidias_flaw_in_mad_sat_is_a_warning_and_hides_no_other_fault(self):
        def mad_sat_plus(excess):
            right = "as_ulong(mad_sat(as_long(a), as_long(b), as_long(c)))"
            high = "mul_hi(as_long(a), as_long(b)) + (as_long(c) >> 63) + (a * b + c < c)"
            flawed = f"(ulong)({high} + 1) < 2 ? a * b + c + {excess} : {right}"
            return [{"call": "clCreateProgramWithSource", "effect": "replace", "text": right, "with": flawed}]

        report = self.json(*CHECK, faults=mad_sat_plus(0))
        self.assertEqual(report["devices"][0]["checks"][0]["result"], "warn")
        self.assertIn("flaw is known", self.cnocl("probe", "int64", faults=mad_sat_plus(0), status=1).stderr)
        report = self.json(*CHECK, faults=mad_sat_plus("(c == 2)"), status=1)
        self.assertEqual(report["devices"][0]["checks"][0]["result"], "fail")

    def test_scan_prints_no_corrupt_winner_and_bench_no_rate_of_a_wrong_card(self):
        scan = ("scan", "--algo", "cn/upx2", "--blob", "00" * 76, "--start", 0, "--count", 200, "--difficulty", 1)
        rare = [corrupt("finalize", first_byte=12, record_bytes=36, after=4, one_in=50)]
        right = self.cnocl(*scan).stdout
        checked = self.cnocl(*scan, faults=rare, status=1)
        self.assertLess(set(checked.stdout.splitlines()), set(right.splitlines()))
        self.assertGreater(len(checked.stdout.splitlines()), 150)
        self.assertIn("gave a wrong hash", checked.stderr)
        self.assertIn("results may be wrong or missing", checked.stderr)
        # Without the CPU's check, only a spot check may happen to notice.
        self.assertNotEqual(self.cnocl(*scan, "--no-check", faults=rare, status=(0, 1)).stdout, right)

        once = [corrupt("finalize", first_byte=12, record_bytes=36, times=1)]
        bench = self.cnocl("bench", "--algo", "cn/upx2", "--seconds", 0.1, faults=once, status=1)
        self.assertEqual(bench.stdout, "")
        self.assertIn("its rate means nothing", bench.stderr)

    def test_bench_gives_no_rate_after_one_dropped_launch_among_its_jobs(self):
        late = [{"call": "clEnqueueNDRangeKernel", "effect": "skip", "kernel": "finalize", "after": 200, "times": 1}]
        bench = ("bench", "--algo", "cn/upx2", "--seconds", 0.1, "--job-seconds", 60)
        self.assertIn("its rate means nothing", self.cnocl(*bench, faults=late, status=1).stderr)

    def test_one_wrong_constant_in_a_final_hash_fails_check_and_scan(self):
        scan = ("scan", "--algo", "cn/upx2", "--blob", "00" * 76, "--start", 0, "--count", 40, "--difficulty", 2)
        spoiled = [{"call": "clCreateProgramWithSource", "effect": "replace", "text": JH_CONSTANT, "with": "0x1"}]
        (device,) = self.json(*CHECK, faults=spoiled, status=1)["devices"]
        self.assertEqual(failed_rows(device), ["cn/upx2"])
        self.assertIn("(JH)", device["checks"][-1]["detail"])
        self.assertEqual(self.cnocl(*scan, "--no-check", faults=spoiled, status=1).stdout, "")

    def test_bench_measures_the_plan_that_it_stepped_down_to(self):
        threads = [{"device": 0, "worksize": 8, "unroll": 2, "deadline_ms": 600000}]
        self.write("config.json", {"threads": threads})
        for call, code in (("clCreateBuffer", -4), ("clEnqueueNDRangeKernel", -5)):
            full = {"call": call, "effect": "fail", "code": code, "above_bytes": 3 << 20}
            result = self.json("bench", "--algo", "cn/upx2", "--seconds", 0.1, faults=[full])
            self.assertLessEqual(result["devices"][0]["memory_bytes"], 3 << 20)

    def test_bench_gives_a_sound_cards_rate_when_another_fails(self):
        cards = [CARD, dict(CARD, pci="04:00.0")]
        idle = {"call": "clEnqueueNDRangeKernel", "effect": "skip", "device": 0}
        result = self.cnocl("bench", "--algo", "cn/upx2", "--seconds", 0.1, faults=[idle], devices=cards, status=1)
        self.assertRegex(result.stdout, r"^device 1 \(Tahiti, 0000:04:00.0\): cn/upx2 at \d")
        self.assertIn("no rate of cn/upx2 for device 0", result.stderr)

    def test_aes_takes_a_file_larger_than_the_card_in_pieces_or_leaves_nothing(self):
        case = VECTORS["aes"]["cases"][-1]
        plain, cipher = self.folder / "plain", self.folder / "cipher"
        plain.write_bytes(bytes.fromhex(case["plaintext"]) * 100)
        tiny = [dict(CARD, global_mem=20000, max_alloc=9000)]
        command = ("probe", "aes", "--key", case["key"])
        lost = {"call": "clEnqueueReadBuffer", "effect": "fail", "after": 2}
        self.cnocl(*command, plain, cipher, devices=tiny, faults=[lost], status=1)
        self.assertEqual({file.name for file in self.folder.iterdir()}, {"plain", "config.json"})

        full = {"call": "clCreateBuffer", "effect": "fail", "above_bytes": 20000}
        times = self.json(*command, plain, cipher, devices=tiny, faults=[full])
        self.assertLess(0, times["kernel_ms"])
        self.assertLessEqual(times["kernel_ms"], times["total_ms"])
        self.assertEqual(cipher.read_bytes(), bytes.fromhex(case["ciphertext"]) * 100)
        self.cnocl(*command, "--decrypt", "--order", "Table", cipher, cipher, devices=tiny)
        self.assertEqual(cipher.read_bytes(), plain.read_bytes())

    def test_sha256d_and_ec_print_the_known_answers(self):
        case = VECTORS["sha256d"]["cases"][-1]
        search = ("--header", case["header"], "--target", case["target"], "--start", case["range_start"])
        self.assertEqual(self.json("probe", "sha256d", *search, "--count", case["range_count"])["hits"], case["hits"])
        for curve in VECTORS["ec"]["curves"]:
            scalars = [hex(int(case["k"], 16)) for case in curve["cases"]]
            points = self.json("probe", "ec", "--curve", curve["name"], *scalars)["points"]
            fields = ("k", "infinity", "x", "y", "x_mont", "y_mont")
            self.assertEqual(points, [{field: case.get(field) for field in fields} for case in curve["cases"]])

    def test_bad_input_is_named_before_any_device_is_touched(self):
        data, out = self.folder / "data", self.folder / "out"
        data.write_bytes(bytes(256))
        search = ("sha256d", "--target", "ff", "--count", 2)
        for arguments, cause in {
            ("aes", "--key", "00" * 24, data, out): "the key has 24 bytes",
            ("aes", "--key", "00" * 16, self.folder / "absent", out): "No such file",
            (*search, "--header", "00", "--start", 0): "the header has 1 bytes",
            (*search, "--header", "00" * 80, "--start", "0xffffffff"): "past the last nonce",
            ("ec", "1", "1" + "00" * 21): "scalar 2 is too large",
            ("ec", "0x"): "scalar 1 is not hex",
        }.items():
            no_device = {"call": "clGetDeviceIDs", "effect": "fail", "code": -1}
            self.assertIn(cause, self.cnocl("probe", *arguments, faults=[no_device], status=2).stderr)
        self.assertFalse(out.exists())

    def test_the_log_follows_its_level_and_its_file(self):
        del self.env["CNOCL_CONFIG"]
        cpu = [dict(CARD, device_type="CPU")]
        self.env["CNOCL_LOG"] = "Error"
        self.assertNotIn("no GPU", self.cnocl("probe", "int64", devices=cpu).stderr)
        self.env.update(CNOCL_LOG="loud", CNOCL_LOG_FILE=str(self.folder / "log"), OCL_ICD_FILENAMES="absent\n.so")
        self.assertNotIn("no GPU", self.cnocl("probe", "int64", devices=cpu).stderr)
        log = (self.folder / "log").read_text()
        self.assertIn('CNOCL_LOG is "loud"', log)
        self.assertRegex(
            log, r"\n\d{4}-\d\d-\d\dT[\d:]{8}Z cnocl: warning: no GPU found. OCL_ICD_FILENAMES names absent .so"
        )


unittest.main()
