"""Runs the command that CNOCL_COMMAND names as a user does, with a config folder and a data folder of its own."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def load(name):
    return json.loads((ROOT / "tests" / name).read_text())


class CommandCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.env = {**os.environ, "XDG_CONFIG_HOME": folder.name, "XDG_DATA_HOME": folder.name, "CNOCL_CONFIG": ""}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        return path

    def cnocl(self, *arguments, status=0, stdin=None):
        command = [os.environ["CNOCL_COMMAND"], *map(str, arguments)]
        result = subprocess.run(command, env=self.env, input=stdin, capture_output=True, text=True, check=False)
        self.assertIn(result.returncode, status if isinstance(status, tuple) else (status,), result.stderr)
        return result

    def json(self, *arguments, **keys):
        return json.loads(self.cnocl(*arguments, "--json", **keys).stdout)
