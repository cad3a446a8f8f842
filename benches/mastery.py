#!/usr/bin/env python3
"""Mastery on the test students of real logs, beside the rule of three right answers in a row.

Usage: mastery.py GRAINWISE DATA_DIR...

Each DATA_DIR has events.csv, skills.csv (finest level last) and students.csv (student, split). The columns:
  errors       the errors among as many responses as the rule excuses, taken by highest `mastery`, over the rule's own;
               the rule excuses a response once each of its skills has ever had three right in a row
  (running)    the same if the rule asks that the last three on each skill were right
  mastered     the share of responses that were on mastered skills, and the share of those that were wrong
  excused      the first tries of skills that were excused by transfer, and the share of those that were wrong
  calibration  of `mastery`, over ten bins
  gained, lost changes of status to and from `mastered`, over all students
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from replays import Row, calibration_error, pairs, read, replay_split, run_json

IN_A_ROW = 3


def error_ratio(rows: list[Row], skills: dict[str, set[str]], is_kept: bool) -> float:
    streaks: dict[tuple[str, str], int] = defaultdict(int)
    excused = []
    for row in rows:
        keys = [(row["student"], skill) for skill in skills[row["item"]]]
        if keys and all(streaks[key] >= IN_A_ROW for key in keys):
            excused.append(row["correct"])
        for key in keys:
            if not (is_kept and streaks[key] >= IN_A_ROW):
                streaks[key] = streaks[key] + 1 if row["correct"] == "1" else 0
    surest = sorted(rows, key=lambda row: -float(row["mastery"]))[: len(excused)]
    return [row["correct"] for row in surest].count("0") / excused.count("0")


def first_tries(rows: list[Row], skills: dict[str, set[str]]) -> list[Row]:
    tried: set[tuple[str, str]] = set()
    firsts = []
    for row in rows:
        keys = {(row["student"], skill) for skill in skills[row["item"]]}
        if not keys & tried:
            firsts.append(row)
        tried |= keys
    return firsts


def wrong(outcomes: list[str]) -> str:
    return f"{outcomes.count('0') / len(outcomes):6.1%}" if outcomes else f"{'-':>6}"


def main(binary: str, *folders: str) -> None:
    print(f"{'set':16} errors (running) mastered  wrong excused  wrong calibration  gained   lost  lost/gained")
    ratios, all_excused = [], []
    for data in map(Path, folders):
        skills = defaultdict(set)
        for row in read(data / "skills.csv"):
            skills[row["item"]].add(list(row.values())[-1])
        with tempfile.TemporaryDirectory() as scratch:
            rows = replay_split(binary, data, Path(scratch))
            status = run_json(binary, "status", "--state", f"{scratch}/state")
        kept, running = error_ratio(rows, skills, True), error_ratio(rows, skills, False)
        ratios.append((kept, running))
        mastered = [row["correct"] for row in rows if row["mastered"] == "1"]
        excused = [row["correct"] for row in first_tries(rows, skills) if row["mastered"] == "1"]
        all_excused += excused
        gained, lost = status["mastery_gained"], status["mastery_lost"]
        print(
            f"{data.name:16} {kept:6.2f} {running:9.2f} {len(mastered) / len(rows):8.1%}"
            f" {wrong(mastered)} {len(excused):7} {wrong(excused)} {calibration_error(pairs(rows, 'mastery')):11.3f}"
            f" {gained:7} {lost:6} {lost / gained:12.2f}"
        )
    print(f"{'mean':16} {statistics.mean(r[0] for r in ratios):6.2f} {statistics.mean(r[1] for r in ratios):9.2f}")
    print(f"{'all':49} {len(all_excused):7} {wrong(all_excused)}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
