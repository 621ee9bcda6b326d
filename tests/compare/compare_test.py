"""scripts/compare gives a rate only for right winners. Usage: compare_test.py LIBCNOCL CARELESS_PLUGIN"""

import subprocess
import sys
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "compare"
LIBRARY, CARELESS = sys.argv[1:3]
RATE = r"^[1-9][0-9,]*$"


def compare(peer: str, jobs: int, *cases: str) -> tuple[int, list[list[str]]]:
    """The exit status, and the cells of each row."""
    options = ["--library", LIBRARY, "--peer", peer, "--warm-up", "0", "--seconds", "0", "--jobs", str(jobs)]
    result = subprocess.run([sys.executable, "-B", SCRIPT, *options, *cases], stdout=subprocess.PIPE, text=True)
    lines = [line for line in result.stdout.splitlines() if line.startswith("| cn/")]
    return result.returncode, [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


class Compare(unittest.TestCase):
    def test_right_winners_give_both_rates_and_their_ratio(self) -> None:
        status, [row] = compare(LIBRARY, 1, "cn/upx2")
        self.assertEqual(status, 0)
        for column in (1, 2, 4, 5):
            self.assertRegex(row[column], RATE)
        self.assertGreater(float(row[3]), 0)

    def test_wrong_winners_or_none_give_no_rate(self) -> None:
        status, [wrong, none] = compare(CARELESS, 0, "cn/upx2:1000x8", "cn/upx2:1x8000")
        self.assertEqual(status, 1)
        self.assertRegex(wrong[1], RATE)
        self.assertEqual(wrong[2:4], ["4 of 4 winners are wrong or repeated", ""])
        self.assertEqual(none[2:4], ["no winners", ""])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
