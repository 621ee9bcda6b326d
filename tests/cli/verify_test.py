"""cnocl verify and hash --file, on sound cards and on faulty ones that the fault layer plays."""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter
from typing import Any, ClassVar

from command import ROOT, CommandCase, load

CARD: dict[str, Any] = {"like": "tahiti-catalyst", "compute_units": 1}
TWO_CARDS = (CARD, {**CARD, "pci": "04:00.0"})
BLOBS = [f"{i:04x}" * 38 for i in range(200)]
HASH_FILE = ("hash", "-a", "cn/upx2", "--file", "-")
PIPES: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


def spoil(condition):
    """The fold goes wrong in the slots that meet the condition. `luck` differs from slot to slot and batch to batch."""
    step = "if (team.lane == 0) slot->tally += end - begin;"
    luck = "const uint luck = (input->batch_id * 1000 + hash) * 0x9E3779B1u >> 8;"
    wrong = f"{luck} if (team.lane == 0 && {condition}) slot->h[0] += luck + 1; {step}"
    return {"call": "clCreateProgramWithSource", "effect": "replace", "source": "cn2_fold", "text": step, "with": wrong}


def lines(items):
    return "".join((item if isinstance(item, str) else json.dumps(item)) + "\n" for item in items)


class Verify(CommandCase):
    hashes: ClassVar[list[str]] = []

    def setUp(self):
        super().setUp()
        self.configure()
        self.env.update(OPENCL_LAYERS=os.environ["CNOCL_FAULT_LAYER"], POCL_DEVICES="pthread pthread")
        self.play()
        Verify.hashes = self.hashes or self.cnocl(*HASH_FILE, "--cpu", stdin=lines(BLOBS)).stdout.split()

    def configure(self, *more):
        entry = {"device": "all", "streams": 2, "intensity": 8, "worksize": 8, "unroll": 2, "deadline_ms": 600000}
        self.env["CNOCL_CONFIG"] = str(self.write("config.json", {"version": 1, "devices": [entry, *more]}))

    def play(self, *faults, devices=(CARD,)):
        self.env["CNOCL_FAULTS"] = json.dumps({"devices": devices, "faults": faults})

    def verify(self, requests):
        return [json.loads(line) for line in self.cnocl("verify", stdin=lines(requests)).stdout.splitlines()]

    def check_shares(self, count):
        """A third of them claim nothing, and a third cheat."""
        claims = [(None, self.hashes[i], self.hashes[i - 1])[i % 3] for i in range(count)]
        answers = self.verify({"id": i, "algo": "cn/upx2", "blob": BLOBS[i], "hash": claims[i]} for i in range(count))
        verdicts: list[dict[str, bool]] = [{}, {"valid": True}, {"valid": False}]
        expected = [{"id": i, "hash": self.hashes[i], **verdicts[i % 3]} for i in range(count)]
        self.assertEqual(sorted(answers, key=itemgetter("id")), expected)

    def test_every_line_gets_an_answer_and_a_bad_one_ends_nothing(self):
        good = {"algo": "CN/UPX2", "blob": BLOBS[0]}
        unreadable = ["{", "[1]", "x" * 100000, "\0", '{"id": ' + "[" * 3000, '{"id": 1e999}', "", '{"id": "\\ud800"}']
        bad: dict[str, Any]
        bad = {"unknown algorithm": {"algo": "rx/0"}, "not hex": {"blob": "zz"}, "too long": {"blob": "00" * 408}}
        bad |= {"as a string": {"blob": 5}, "64 hex digits": {"hash": "00"}, "whole number": {"height": -1}}
        bad |= {"cn/r needs": {"algo": "cn/r"}, "turned off": {"algo": "cn/0"}}
        self.configure({"device": "all", "algo": "cn/0", "enabled": False})
        ids = ['a\n"', {"miner": [1, 2.5]}, 2**64 - 1]
        requests = [*unreadable, *({**good, **keys, "id": cause} for cause, keys in bad.items())]
        answers = self.verify(["\ufeff" + json.dumps(good) + "\r", *requests, *({**good, "id": id_} for id_ in ids)])
        errors = [answer for answer in answers if "error" in answer]
        self.assertCountEqual([answer["id"] for answer in errors], [None] * len(unreadable) + list(bad))
        for answer in errors:
            self.assertIn(answer["id"] or "", answer["error"])
        hashed = [answer for answer in answers if "error" not in answer]
        self.assertCountEqual(hashed, [{"id": id_, "hash": self.hashes[0]} for id_ in (None, *ids)])

    def test_algorithms_and_heights_mix(self):
        vectors = [each for each in load("vectors/phases.json") if each["algo"] in ("cn/r", "cn/upx2")]
        self.assertGreater(len({(each["algo"], each.get("height")) for each in vectors}), 1)
        answers = self.verify({**vector, "id": vector["hash"]} for vector in vectors)
        self.assertCountEqual(answers, [{"id": v["hash"], "hash": v["hash"], "valid": True} for v in vectors])

    def test_a_card_that_spoils_hashes_changes_no_answer(self):
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")
        for condition in ("luck % 10 == 0", "luck % 100 == 0", "hash == 1"):
            with self.subTest(condition):
                self.play(spoil(condition))
                result = self.cnocl(*HASH_FILE, stdin=lines(BLOBS * 5))
                self.assertEqual(result.stdout.split(), self.hashes * 5)
                self.assertRegex(result.stderr, "hashes wrong, which were put right|differs from the reference's")
                self.check_shares(90)
                shutil.rmtree(self.folder / "cache" / "cnocl", ignore_errors=True)

    def test_a_list_with_cr_line_ends_gives_the_same(self):
        self.assertEqual(self.cnocl(*HASH_FILE, "--cpu", stdin="\r".join(BLOBS[:40])).stdout.split(), self.hashes[:40])
        self.assertIn("line 3: the blob", self.cnocl(*HASH_FILE, "--cpu", stdin="00\r\n00\rzz", status=2).stderr)

    def test_all_cards_work_and_one_that_cannot_leaves_its_shares_to_the_other(self):
        self.play(devices=TWO_CARDS)
        self.env["CNOCL_LOG"] = "info"
        result = self.cnocl(*HASH_FILE, "--device", "all", "--no-check", stdin=lines(BLOBS))
        self.assertEqual(result.stdout.split(), self.hashes)
        self.assertEqual([f"cn/upx2 on device {index}" in result.stderr for index in (0, 1)], [True, True])
        self.configure({"device": 0, "algo": "cn/upx2", "enabled": False})
        self.check_shares(30)
        self.configure()
        self.play({"call": "clBuildProgram", "effect": "fail", "code": -11, "device": 0}, devices=TWO_CARDS)
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.check_shares(30)

    def test_a_share_that_no_card_can_hash_gets_an_error_and_fails_the_command(self):
        self.play({"call": "clBuildProgram", "effect": "fail", "code": -11})
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")
        result = self.cnocl("verify", stdin=lines([{"id": 1, "algo": "cn/upx2", "blob": "00"}]), status=1)
        self.assertEqual(list(json.loads(result.stdout)), ["id", "error"])

    def test_it_stops_reading_while_nobody_takes_its_answers(self):
        line, written = lines([{"id": 1, "algo": "cn/upx2", "blob": BLOBS[0]}]), 0

        def write():
            nonlocal written
            assert process.stdin
            try:
                while written < 200000:
                    process.stdin.write(line)
                    written += 1
            except BrokenPipeError:
                pass

        process = subprocess.Popen([os.environ["CNOCL_COMMAND"], "verify"], env=self.env, bufsize=1, **PIPES)
        writer = threading.Thread(target=write)
        writer.start()
        while written < 65536 and writer.is_alive():
            time.sleep(0.05)
        writer.join(2)
        process.kill()
        writer.join()
        process.communicate()
        self.assertTrue(65536 <= written < 70000, written)

    def test_the_node_example_answers_as_the_pool_expects(self):
        def ask(request):
            with socket.create_connection((address, int(port))) as connection:
                connection.sendall(lines([request]).encode())
                return json.load(connection.makefile())

        with subprocess.Popen(["node", ROOT / "examples/pool_verifier.js", "0"], env=self.env, **PIPES) as server:
            try:
                assert server.stdout
                address, port = server.stdout.readline().split()[-1].split(":")
                self.assertEqual(address, "127.0.0.1")
                for bad in (
                    "{",
                    "null",
                    "x" * 3000,
                    *({"algo": algo, "blob": "00"} for algo in ("rx/0", [[]], "\ud800")),
                ):
                    self.assertEqual(list(ask(bad)), ["error"])
                with ThreadPoolExecutor(16) as pool:
                    answers = list(pool.map(ask, ({"algo": "cn/upx2", "blob": blob} for blob in BLOBS[:48])))
                self.assertEqual(answers, [{"result": each} for each in self.hashes[:48]])
            finally:
                server.terminate()


if __name__ == "__main__":
    unittest.main()
