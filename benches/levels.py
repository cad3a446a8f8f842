#!/usr/bin/env python3
"""How steady a fact a student's level is on real logs.

Usage: levels.py GRAINWISE DATA_DIR...

Each DATA_DIR has events.csv and skills.csv. The columns:
  kappa     every student's responses are dealt to two halves in alternate blocks of 20, and the halves are replayed as
            separate students; this is Cohen's kappa between their last levels, for students with 300 responses
  switches  per 1,000 responses, in a replay of the log as it is
  held      the share of switches after which the evidence went on favouring the new level
  better    the share after which the new level's own predictions were better than the old one's
"""

import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from replays import read, run, run_csv, run_json, write

BLOCK = 20
LEAST_RESPONSES = 300
LEAST_STUDENTS = 20


def kappa(pairs: list[tuple[str, str]]) -> float:
    firsts, seconds = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)
    chance = sum(count * seconds[level] for level, count in firsts.items()) / len(pairs) ** 2
    return (statistics.mean(first == second for first, second in pairs) - chance) / (1 - chance) if chance < 1 else 0.0


def levels_of_halves(binary: str, data: Path, scratch: Path) -> list[tuple[str, str]]:
    events, counts = read(data / "events.csv"), Counter[str]()
    for row in events:
        student = row["student"]
        row["student"] = f"{student}/{counts[student] // BLOCK % 2}"
        counts[student] += 1
    state = ["--state", scratch / "state"]
    run(binary, "replay", write(scratch / "halves.csv", events), "--skills", data / "skills.csv", *state)
    levels = {row["student"]: row["level"] for row in run_csv(binary, "export", "students", *state)}
    return [(levels[f"{name}/0"], levels[f"{name}/1"]) for name, count in counts.items() if count >= LEAST_RESPONSES]


def main(binary: str, *folders: str) -> None:
    print(f"{'set':16} students  kappa switches   held better")
    kappas = []
    for data in map(Path, folders):
        with tempfile.TemporaryDirectory() as scratch:
            pairs = levels_of_halves(binary, data, Path(scratch))
        agreement = "-"
        if len(pairs) >= LEAST_STUDENTS:
            kappas.append(kappa(pairs))
            agreement = f"{kappas[-1]:.2f}"
        report = run_json(binary, "replay", data / "events.csv", "--skills", data / "skills.csv")
        rate, trials = 1000 * report["switches"] / report["applied"], report["evaluation"]["switches"]
        held, better = (trials[count] / trials["judged"] for count in ("held", "predicted_better"))
        print(f"{data.name:16} {len(pairs):8} {agreement:>6} {rate:8.1f} {held:6.0%} {better:6.0%}")
    print(f"{'mean':25} {statistics.mean(kappas):6.2f}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
