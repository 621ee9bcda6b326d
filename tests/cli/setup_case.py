"""What the tests of cnocl setup share."""
# mypy: allow-untyped-defs, allow-untyped-calls

import json
import os
import re

from command import ROOT, CommandCase

POOLS = [{"url": "POOL", "user": "WALLET"}]
TYPED = '{\n  // The shed.\n  "opencl": {"enabled": true},\n  "pools": [{"url": "POOL", "user": "WALLET"}],\n}\n'
TAHITI = {"like": "tahiti-catalyst", "pci": "05:00.0"}
PITCAIRN = {"like": "pitcairn-orca", "pci": "02:00.0"}


def parse(path, **options):
    """Reads a file as XMRig does. No text in these tests looks like a comment."""
    text = re.sub(r"//[^\n]*|/\*.*?\*/", "", path.read_bytes().decode(), flags=re.DOTALL)
    return json.loads(re.sub(r",(\s*[}\]])", r"\1", text), **options)


class SetupCase(CommandCase):
    def setUp(self):
        super().setUp()
        self.env["OPENCL_LAYERS"] = os.environ["CNOCL_FAULT_LAYER"]
        self.play(TAHITI)

    def play(self, *cards):
        self.env.update(CNOCL_FAULTS=json.dumps({"devices": cards}), POCL_DEVICES=" ".join(["pthread"] * len(cards)))

    def config(self, **members):
        return self.write("xmrig.json", {"pools": POOLS, **members})

    def reported(self, name):
        return self.write(name, (ROOT / "tests/samples/reported" / name).read_text())

    def set_up(self, config, *options):
        """Returns what was changed. A second run must change nothing."""
        first = self.cnocl("setup", config, "--json", *options)
        self.assertNotRegex(first.stdout + first.stderr, "POOL|WALLET")
        text = config.read_bytes()
        again = self.json("setup", config, *options)
        self.assertEqual((again["changes"], again["backup"], config.read_bytes()), ([], None, text))
        return " ".join(json.loads(first.stdout)["changes"])

    def check_refused(self, config, cause, *options, status=2):
        before = config.read_bytes()
        result = self.cnocl("setup", config, *options, status=status)
        self.assertRegex(result.stderr, cause)
        self.assertNotIn("WALLET", result.stderr)
        self.assertEqual((config.read_bytes(), list(self.folder.glob(config.name + ".*"))), (before, []))
