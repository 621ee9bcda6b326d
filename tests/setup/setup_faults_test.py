"""cnocl setup loses nothing, whatever the file looks like and whatever happens while it runs."""
# mypy: allow-untyped-defs, allow-untyped-calls

import json
import os
import random
import re
import shutil
import subprocess
import unittest

from setup_case import SetupCase, parse

THREADS = '[{"index": 0, "threads": 8, ~"blocks": 4}~]'
POOL = '{"url": "POOL:1", ~"user": "WALLET", ~"algo": "ryo"~}'
SECTIONS = {  # A comment may stand at each ~.
    "cuda": [
        "false",
        "null",
        "{~}",
        f'{{"loader": "a\\\\b.dll",~"kawpow": {THREADS},~"cn": {THREADS}~}}',
        f'{{"cn/0": {THREADS},~"rx": [],~"cn/0": false,~"rx": {THREADS}~}}',
    ],
    "opencl": ["true", "false", f'{{"enabled" : true,~"cn/2": {THREADS},~}}'],
    "algo-perf": ["{}", '{"cn/r": 1.5,~"rx/0": 2e3,~"cn/r": 2,~"cn/gpu": ~-1.0~}'],
    "health-print-time": ["~60"],
    "CUDA": ['{"enabled": true}'],
}
POOL_LISTS = [f"[~{POOL}~]", f'[{POOL},~{POOL},~{{"url": "POOL:1", ~"user": "YOUR_WALLET_ADDRESS"}}~]']


def any_config(pick):
    members = [f'"{key}": {pick.choice(values)}' for key, values in SECTIONS.items() if pick.random() < 0.7]
    members.append(f'"pools": {pick.choice(POOL_LISTS)}')
    pick.shuffle(members)
    text = "{~" + ",~".join(members) + pick.choice(["", ","]) + "~}"
    gaps = [" ", "\n\t", " // Line {}.\n    ", " /* Block {}. */ ", "/* Block {},\n and more. */"]
    text = re.sub("~", lambda gap: str(pick.choice(gaps)).format(gap.start()), text)
    return text.replace("\n", pick.choice(["\n", "\r\n"]))


def comments(text):
    return sorted(re.findall(r"//[^\r\n]*|/\*.*?\*/", text, flags=re.DOTALL))


def values(config):
    """Repeated keys count, in their order."""
    return parse(config, object_pairs_hook=lambda pairs: sorted(pairs, key=lambda pair: str(pair[0])))


class Faults(SetupCase):
    def run_with_fault(self, fault, step, *arguments):
        env = {**self.env, "LD_PRELOAD": os.environ["FILE_FAULTS"], "FAULT": fault, "FAULT_STEP": str(step)}
        command = [os.environ["CNOCL_COMMAND"], "setup", *map(str, arguments)]
        result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        self.assertIn(result.returncode, {"kill": (0, -9), "full": (0, 1)}.get(fault, (0,)), result.stderr)
        if result.returncode == 1:
            self.assertRegex(result.stderr, "cannot write .*No space left")
        return result.returncode != 0

    def check_story(self, pick, fault, step):
        """One run among several meets the fault. Returns whether it struck."""
        for folder in ("miner", "cnocl"):
            shutil.rmtree(self.folder / folder, ignore_errors=True)
        text = any_config(pick)
        config = self.write("miner/xmrig.json", "")
        config.write_bytes(text.encode())
        before = values(config)

        def options():
            pool = ["--pool", pick.choice(["POOL:1", "POOL:2"]), "--wallet", "MINE", "--algo", "conceal"]
            return ["--library", self.write(f"lib{pick.random()}.so", ""), *pick.choice([[], pool])]

        is_undo = pick.random() < 0.3
        if is_undo or pick.random() < 0.7:
            self.cnocl("setup", config, *options())
        edit = f"""sed -i 's/"WALLET"/"SAVED"/g' {config} && touch {config.parent}/edited.json"""
        has_struck = self.run_with_fault(
            edit if fault == "edit" else fault, step, config, *(["--undo"] if is_undo else options())
        )
        has_struck = has_struck or (self.folder / "miner/edited.json").exists()
        self.assertEqual(comments(config.read_bytes().decode()), comments(text))
        if pick.random() < 0.5:
            self.cnocl("setup", config, *options())
        result = self.cnocl("setup", config, "--undo", status=(0, 2))
        self.assertRegex(result.stderr, "^$|nothing to undo")

        expected = json.dumps(before)
        if fault == "edit" and has_struck:
            expected = expected.replace('"WALLET"', '"SAVED"')
        self.assertEqual(json.dumps(values(config)), expected)
        self.assertEqual(comments(config.read_bytes().decode()), comments(text))
        names = [each.name for folder in ("miner", "cnocl") for each in self.folder.glob(f"{folder}/*")]
        self.assertEqual([name for name in names if not re.fullmatch(r".*\.(json|bak\d*)|last-setup", name)], [])
        return has_struck

    def test_any_file_and_any_fault_at_any_step(self):
        pick = random.Random(7)
        for fault in ("kill", "full", "edit"):
            struck = 0
            for step in range(30):
                with self.subTest(fault=fault, step=step):
                    struck += self.check_story(pick, fault, step)
            self.assertGreaterEqual(struck, 10)

    def test_runs_at_the_same_time_take_turns(self):
        config = self.config(cuda={"loader": "first.so"})
        before = parse(config)
        runs = [
            subprocess.Popen(
                [os.environ["CNOCL_COMMAND"], "setup", config, "--library", self.write(f"{number}.so", "")],
                env=self.env,
                stdout=subprocess.DEVNULL,
            )
            for number in range(6)
        ]
        self.assertEqual([run.wait() for run in runs], [0] * 6)
        self.cnocl("setup", config, "--undo")
        self.assertEqual(parse(config), before)


unittest.main()
