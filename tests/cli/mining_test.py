"""cnocl hash, scan and bench."""

import unittest

from command import CommandCase, load

SCAN = next(each for each in load("vectors/scans.json") if each["note"] == "last nonce is 0xFFFFFFFF")
WINNERS = [{"nonce": SCAN["start"] + i, "hash": each} for i, each in enumerate(SCAN["hashes"])]
RANGE = ("--algo", SCAN["algo"], "--blob", SCAN["blob"], "--start", SCAN["start"], "--count", SCAN["count"])


def value(winner):
    return int.from_bytes(bytes.fromhex(winner["hash"])[24:], "little")


class Mining(CommandCase):
    def use_two_devices(self):
        self.env["POCL_DEVICES"] = "pthread pthread"
        indexes = [each["index"] for each in self.json("devices")["devices"] if each["device_type"] == "CPU"][:2]
        self.assertEqual(len(indexes), 2, "this test needs PoCL")
        self.write("cnocl/config.json", {"threads": [{"device": index, "intensity": 2} for index in indexes]})
        return indexes

    def test_hash_gives_the_known_answer_on_the_device_and_on_the_cpu(self):
        vector = next(each for each in load("vectors/phases.json") if each["algo"] == "cn/upx2")
        self.assertEqual(self.cnocl("hash", "--algo", "CN/UPX2", vector["blob"].upper()).stdout, vector["hash"] + "\n")
        self.assertEqual(
            self.json("hash", "--algo", "cn-extremelite/upx2", "--cpu", vector["blob"])["hash"], vector["hash"]
        )

    def test_scan_prints_the_winners_of_a_target_or_a_difficulty_by_rising_nonce(self):
        target = sorted(map(value, WINNERS))[10]
        found = self.json("scan", *RANGE, "--target", f"{target:x}")["winners"]
        self.assertEqual(found, [winner for winner in WINNERS if value(winner) < target])
        lines = [f"{winner['nonce']} {winner['hash']}" for winner in WINNERS if value(winner) < 2**62]
        self.assertTrue(lines)
        self.assertEqual(self.cnocl("scan", *RANGE, "--difficulty", 4).stdout.splitlines(), lines)

    def test_two_devices_share_a_scan(self):
        indexes = self.use_two_devices()
        result = self.json("scan", *RANGE, "--difficulty", 1)
        self.assertEqual(result["winners"], WINNERS)
        self.assertEqual([device["index"] for device in result["devices"]], indexes)
        self.assertEqual(sum(device["hashes"] for device in result["devices"]), len(WINNERS))
        self.assertNotIn(0, [device["hashes"] for device in result["devices"]])

    def test_bench_gives_checked_figures_for_each_of_two_devices(self):
        indexes = self.use_two_devices()
        result = self.json("bench", "--algo", "cn/upx2", "--seconds", 0.2, "--job-seconds", 4, "--limit")
        self.assertEqual([device["index"] for device in result["devices"]], indexes)
        self.assertAlmostEqual(result["hashes_per_s"], sum(device["hashes_per_s"] for device in result["devices"]))
        for device in result["devices"]:
            self.assertGreater(device["checks"], 0)
            self.assertEqual(list(device["phase_ms"]), ["cn0", "cn1", "cn2", "finalize"])
            # The hashes that came back in time for the one job are whole batches of 2, which take milliseconds.
            batches = device["useful_share"] * device["hashes_per_s"] * 4 / 2
            self.assertAlmostEqual(batches, round(batches))
            self.assertGreater(round(batches), 0)
            self.assertEqual(device["heat_pauses"], 0)
            self.assertAlmostEqual(device["limit_share"], device["hashes_per_s"] / device["limit_hashes_per_s"])

    def test_bad_input_is_named_with_status_2(self):
        scan = ("scan", "--algo", "cn/0", "--blob", "00" * 76, "--start", 0)
        for arguments, cause in {
            ("hash", "--algo", "rx/0", "00"): "cn-pico",
            ("hash", "--algo", "cn/0", "0g"): "character 2",
            ("hash", "--algo", "cn/0", "000"): "odd number",
            ("hash", "--algo", "cn/1", "00" * 42): "too short",
            ("hash", "--algo", "cn/0", "00" * 408): "too long",
            ("hash", "--algo", "cn/0", "--device", 99, "00"): "99",
            ("scan", "--algo", "cn/0", "--blob", "00", "--start", 0, "--count", 1, "--target", 1): "hold a nonce",
            (*scan, "--count", 2**32 + 1, "--target", 1): "past the last nonce",
            (*scan, "--count", -1, "--target", 1): "not a whole number",
            (*scan, "--count", 1, "--target", "1" + "0" * 16): "not a 64-bit number",
            (*scan, "--count", 1, "--difficulty", 0): "not a whole number from 1",
            (*scan, "--count", 1): "--difficulty",
            ("bench", "--algo", "cn/0", "--seconds", "nan"): "seconds",
        }.items():
            with self.subTest(arguments):
                result = self.cnocl(*arguments, status=2)
                self.assertIn(cause, result.stderr)
                self.assertEqual(result.stdout, "")

    def test_without_a_driver_only_the_cpu_reference_works(self):
        self.env.update(OCL_ICD_VENDORS=str(self.folder), OCL_ICD_FILENAMES="")
        for arguments in (
            ("hash", "--algo", "cn/0", "00"),
            ("scan", *RANGE, "--target", 1),
            ("bench", "--algo", "cn/0"),
        ):
            self.assertIn("no OpenCL driver", self.cnocl(*arguments, status=1).stderr)
        self.cnocl("hash", "--algo", "cn/upx2", "--cpu", "00")


unittest.main()
