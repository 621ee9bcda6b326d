"""cnocl verify and hash --file, on sound cards and on faulty ones that the fault layer plays."""

import json
import os
import re
import shutil
import socket
import socketserver
import subprocess
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from operator import itemgetter
from typing import Any, ClassVar

from command import ROOT, CommandCase, load

CARD: dict[str, Any] = {"like": "tahiti-catalyst", "compute_units": 1}
TWO_CARDS = (CARD, {**CARD, "pci": "04:00.0"})
BLOBS = [f"{i:04x}" * 38 for i in range(200)]
HASH_FILE = ("hash", "-a", "cn/upx2", "--file", "-")
ON_CARDS = ("verify", "--cpu-threads", 0)
PIPES: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


def spoil(condition, by="luck + 1"):
    """The fold goes wrong in the slots that meet the condition. `luck` differs from slot to slot and batch to batch."""
    step = "if (team.lane == 0) slot->tally += end - begin;"
    luck = "const uint luck = (input->batch_id * 1000 + hash) * 0x9E3779B1u >> 8;"
    wrong = f"{luck} if (team.lane == 0 && {condition}) slot->h[0] += {by}; {step}"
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
        entry = {"device": "all", "streams": 2, "intensity": 8, "worksize": 8, "deadline_ms": 600000}
        entry |= {"unroll": 2, "fill_worksize": 4}
        self.env["CNOCL_CONFIG"] = str(self.write("config.json", {"version": 1, "devices": [entry, *more]}))

    def play(self, *faults, devices=(CARD,)):
        self.env["CNOCL_FAULTS"] = json.dumps({"devices": devices, "faults": faults})

    def verify(self, requests, command=ON_CARDS):
        return [json.loads(line) for line in self.cnocl(*command, stdin=lines(requests)).stdout.splitlines()]

    def check_shares(self, count, command=ON_CARDS):
        """A third of them claim nothing, and a third cheat."""
        claims = [(None, self.hashes[i], self.hashes[i - 1])[i % 3] for i in range(count)]
        requests = ({"id": i, "algo": "cn/upx2", "blob": BLOBS[i], "hash": claims[i]} for i in range(count))
        answers = self.verify(requests, command)
        verdicts: list[dict[str, bool]] = [{}, {"valid": True}, {"valid": False}]
        expected = [{"id": i, "hash": self.hashes[i], **verdicts[i % 3]} for i in range(count)]
        self.assertEqual(sorted(answers, key=itemgetter("id")), expected)

    def test_every_line_gets_an_answer_and_a_bad_one_ends_nothing(self):
        good = {"algo": "CN/UPX2", "blob": BLOBS[0]}
        unreadable = ["{", "[1]", "x" * 100000, "\0", '{"id": ' + "[" * 3000, '{"id": 1e999}', '{"id": "\\ud800"}']
        bad: dict[str, Any]
        bad = {"unknown algorithm": {"algo": "rx/0"}, "not hex": {"blob": "zz"}, "too long": {"blob": "00" * 408}}
        bad |= {"as a string": {"blob": 5}, "64 hex digits": {"hash": "00"}, "whole number": {"height": -1}}
        bad |= {"cn/r needs": {"algo": "cn/r"}, "turned off": {"algo": "cn/0"}}
        bad |= {
            '"job_id"; the keys are': {"job_id": "1"},
            '"result"; give the claimed hash as "hash"': {"result": "00"},
        }
        bad |= {"8 hex digits": {"nonce": "2a"}, "hold a nonce": {"nonce": "2a000000", "blob": "00"}}
        bad |= {"at least 1": {"difficulty": 0}, '"difficulty" must': {"difficulty": "5"}, "twice": {"Blob": "00"}}
        self.configure({"device": "all", "algo": "cn/0", "enabled": False})
        ids = ['a\n"', {"miner": [1, 2.5]}, 2**64 - 1]
        requests = [*unreadable, "", " \t", *({**good, **keys, "id": cause} for cause, keys in bad.items())]
        answers = self.verify(["\ufeff" + json.dumps(good) + "\r", *requests, *({**good, "id": id_} for id_ in ids)])
        errors = [answer for answer in answers if "error" in answer]
        self.assertCountEqual([answer["id"] for answer in errors], [None] * len(unreadable) + list(bad))
        for answer in errors:
            self.assertRegex(answer["error"], re.escape(answer["id"] or "") or "no JSON object|characters|zero bytes")
        hashed = [answer for answer in answers if "error" not in answer]
        self.assertCountEqual(hashed, [{"id": id_, "hash": self.hashes[0]} for id_ in (None, *ids)])

    def test_nonce_and_difficulty_count_in_any_letter_case(self):
        blob, truth = BLOBS[7], self.hashes[7]
        share = {"ALGO": "cn/upx2", "blob": blob[:78] + "00000000" + blob[86:], "Nonce": blob[78:86].upper()}
        reached = (2**64 - 1) // (int.from_bytes(bytes.fromhex(truth)[24:], "little") + 1)
        cases: dict[str, tuple[dict[str, Any], bool]] = {
            "claimed": ({"hash": truth}, True),
            "enough": ({"hash": truth, "Difficulty": reached}, True),
            "worthless": ({"hash": truth, "DIFFICULTY": reached + 1}, False),
            "forged": ({"hash": "00" * 32, "difficulty": 1}, False),
            "unclaimed": ({"difficulty": reached}, True),
            "unclaimed and worthless": ({"difficulty": reached + 1}, False),
        }
        for command in (ON_CARDS, ("verify",)):
            answers = self.verify(({"ID": name, **share, **keys} for name, (keys, _) in cases.items()), command)
            self.assertCountEqual(answers, [{"id": name, "hash": truth, "valid": v} for name, (_, v) in cases.items()])

    def test_a_difficulty_that_is_null_or_repeated_is_refused(self):
        start = '{"algo": "cn/upx2", "blob": "00", "difficulty": '
        answers = self.verify([start + "null}", start + '1000000, "difficulty": 1}'], ("verify",))
        self.assertEqual([list(answer) for answer in answers], [["id", "error"]] * 2)

    def test_a_final_hash_that_is_wrong_for_some_blobs_cannot_vouch_for_itself(self):
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")
        right = "final_hash(state, hash);"
        wrong = right + " if (input->own_blobs && state[3] % 40 == 0) hash[0] += 1;"
        self.play({"call": "clCreateProgramWithSource", "effect": "replace", "text": right, "with": wrong})
        result = self.cnocl(*HASH_FILE, stdin=lines(BLOBS), status=(0, 1))
        self.assertEqual(result.stdout.split(), self.hashes)
        self.assertIn("computed a wrong hash", result.stderr)

    def test_it_needs_no_card_and_no_driver(self):
        self.play({"call": "clCreateContext", "effect": "fail", "code": -5})
        self.check_shares(90, ("verify",))
        self.write("config.json", {"threads": [{"device": "0000:09:00.0"}]})
        self.check_shares(3, ("verify",))
        self.env |= {"OPENCL_LAYERS": "", "OCL_ICD_VENDORS": str(self.folder), "OCL_ICD_FILENAMES": ""}
        self.check_shares(90, ("verify",))
        self.assertIn("driver", self.cnocl(*ON_CARDS, stdin="", status=1).stderr)

    def test_a_client_that_writes_before_it_reads_is_not_blocked_by_bad_lines(self):
        with subprocess.Popen([os.environ["CNOCL_COMMAND"], "verify"], env=self.env, **PIPES) as process:
            assert process.stdin
            with ThreadPoolExecutor(1) as writer:
                try:
                    writer.submit(process.stdin.write, ("x" * 40 + "\n") * 20000).result(120)
                    self.assertEqual(process.communicate()[0].count('"error"'), 20000)
                finally:
                    process.kill()

    def test_hashes_that_were_printed_before_the_card_was_caught_are_named(self):
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")
        number = "(((__global const Blob*)(input + 1))[hash].words[0] >> 8 & 0xFF)"
        self.play(spoil(f"input->own_blobs && hash < input->live_hashes && {number} >= 40", by=1))
        command = [os.environ["CNOCL_COMMAND"], *HASH_FILE]
        with subprocess.Popen(command, env=self.env, stderr=subprocess.PIPE, **PIPES) as process:
            assert process.stdin and process.stdout
            process.stdin.write("\n" + lines(BLOBS[:40]))
            process.stdin.flush()
            self.assertEqual([process.stdout.readline().strip() for _ in range(40)], self.hashes[:40])
            later, errors = process.communicate(lines(BLOBS[40:]))
        self.assertEqual(later.split(), self.hashes[40:])
        first, last = map(int, re.findall(r"cnocl: the hashes given for lines (\d+) to (\d+) may be wrong", errors)[-1])
        self.assertTrue(2 <= first < last <= 41, errors)
        self.assertEqual(process.returncode, 1)

    def test_algorithms_and_heights_mix(self):
        vectors = [each for each in load("vectors/phases.json") if each["algo"] in ("cn/r", "cn/upx2")]
        self.assertGreater(len({(each["algo"], each.get("height")) for each in vectors}), 1)
        keys = ("algo", "blob", "height", "hash")
        answers = self.verify({"id": vector["hash"], **{key: vector.get(key) for key in keys}} for vector in vectors)
        self.assertCountEqual(answers, [{"id": v["hash"], "hash": v["hash"], "valid": True} for v in vectors])

    def test_a_card_that_spoils_hashes_changes_no_answer(self):
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")
        for condition, by in (
            ("luck % 10 == 0", "luck + 1"),
            ("true", 1),
            ("get_local_size(0) == 32 && slot->h[1] % 5 == 0", 1),
        ):
            with self.subTest(condition):
                self.play(spoil(condition, by))
                result = self.cnocl(*HASH_FILE, stdin=lines(BLOBS * 2), status=(0, 1))
                self.assertEqual(result.stdout.split(), self.hashes * 2)
                self.assertIn("computed a wrong hash of cn/upx2", result.stderr)
                self.assertEqual(result.returncode == 1, "may be wrong" in result.stderr)
                honest = ({"id": i, "algo": "cn/upx2", "blob": BLOBS[i], "hash": self.hashes[i]} for i in range(90))
                self.assertEqual([answer["valid"] for answer in self.verify(honest)], [True] * 90)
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
        result = self.cnocl(*ON_CARDS, stdin=lines([{"id": 1, "algo": "cn/upx2", "blob": "00"}]), status=1)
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

    @contextmanager
    def node_example(self, *more):
        """Gives a function that asks it as the pool does, and what it said at its start."""

        def ask(request):
            with socket.create_connection((address, int(port))) as connection:
                connection.sendall(lines([request]).encode())
                return json.load(connection.makefile())

        command = ["node", ROOT / "examples/pool_verifier.js", "0", *more]
        with subprocess.Popen(command, env=self.env, stderr=subprocess.STDOUT, **PIPES) as server:
            try:
                assert server.stdout
                said = ""
                while "listening" not in (line := server.stdout.readline()):
                    self.assertTrue(line, said)
                    said += line
                address, port = line.split()[-1].split(":")
                self.assertEqual(address, "127.0.0.1")
                yield ask, said
            finally:
                server.terminate()

    def test_the_node_example_answers_as_the_pool_expects(self):
        with self.node_example() as (ask, said):
            self.assertIn("In a pool of many coins, name a verifier", said)
            for bad in ("{", "null", "x" * 3000, *({"algo": algo, "blob": "00"} for algo in ("rx/0", [[]], "\ud800"))):
                self.assertEqual(list(ask(bad)), ["error"])
            with ThreadPoolExecutor(16) as pool:
                answers = list(pool.map(ask, ({"algo": "cn/upx2", "blob": blob} for blob in BLOBS[:48])))
            self.assertEqual(answers, [{"result": each} for each in self.hashes[:48]])

    def test_the_node_example_passes_other_coins_on(self):
        class Echo(socketserver.StreamRequestHandler):
            def handle(self):
                self.wfile.write(b'{"result": %s}' % self.rfile.readline())

        request = {"algo": "rx/0", "blob": "00", "seed_hash": "11" * 32}
        with socketserver.TCPServer(("127.0.0.1", 0), Echo) as other:
            threading.Thread(target=other.handle_request, daemon=True).start()
            with self.node_example("127.0.0.1", f"127.0.0.1:{other.server_address[1]}") as (ask, said):
                self.assertNotIn("many coins", said)
                self.assertEqual(ask(request), {"result": request})
                self.assertEqual(ask({"algo": "cn/upx2", "blob": BLOBS[0]}), {"result": self.hashes[0]})
                other.server_close()
                self.assertEqual(list(ask(request)), ["error"])


if __name__ == "__main__":
    unittest.main()
