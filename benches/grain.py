#!/usr/bin/env python3
"""How well simulated students are placed at their true level, and how soon a change of it is followed.

Usage: grain.py GRAINWISE [STUDENTS [SEED]]
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from replays import Row, read, run, run_csv, run_json


def delay(truth: Row, switches: list[Row]) -> float:
    """Responses from a change of grain to the first switch to the new level; infinite if there is none."""
    changed = int(truth["changed_after"])
    arrivals = [int(switch["responses"]) for switch in switches if switch["to"] == truth["true_level"]]
    return min((at - changed for at in arrivals if at > changed), default=float("inf"))


def measure(binary: str, folder: Path, students: str, responses: int, changing: float, seed: str) -> None:
    size = ["--students", students, "--responses", responses, "--changing", changing, "--seed", seed]
    run(binary, "simulate", *size, "--out", folder)
    state = ["--state", folder / "state"]
    report = run_json(binary, "replay", folder / "events.csv", "--skills", folder / "skills.csv", *state)
    truths = read(folder / "students.csv")
    levels = {row["student"]: row["level"] for row in run_csv(binary, "export", "students", *state)}
    switches = defaultdict(list)
    for switch in run_csv(binary, "export", "switches", *state):
        switches[switch["student"]].append(switch)

    def placed(group: list[Row]) -> str:
        return f"{statistics.mean(levels[row['student']] == row['true_level'] for row in group):.1%}"

    by_level = {
        level["name"]: [row for row in truths if row["true_level"] == level["name"]] for level in report["levels"]
    }
    fixed = min(level["log_loss"] for level in report["levels"])
    print(f"{responses} responses, {changing:.0%} of students changing grain")
    print(f"  at their true level: {placed(truths)};", ", ".join(f"{k} {placed(v)}" for k, v in by_level.items()))
    print(f"  log loss: blend {report['log_loss']:.4f}, best fixed level {fixed:.4f}")
    if steady := [row for row in truths if not row["changed_after"]]:
        rate = statistics.mean(len(switches[row["student"]]) for row in steady) * 1000 / responses
        print(f"  steady students: {placed(steady)} placed, {rate:.2f} switches per 1,000 responses")
    else:
        delays = sorted(delay(row, switches[row["student"]]) for row in truths)
        quartiles = [delays[len(delays) * quarter // 4] for quarter in (1, 2, 3)]
        print("  responses until the change is followed, quartiles:", *quartiles)


def main(binary: str, students: str = "1000", seed: str = "1") -> None:
    for responses, changing in [(100, 0.1), (300, 0.1), (1000, 0.1), (2000, 1.0)]:
        with tempfile.TemporaryDirectory() as scratch:
            measure(binary, Path(scratch), students, responses, changing, seed)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
