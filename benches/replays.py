"""What the accuracy benchmarks share: running the real binary, and scoring its predictions."""

import csv
import json
import math
import subprocess
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

Row = dict[str, str]


def read(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write(path: Path, rows: Sequence[Row]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def run(binary: str, *arguments: object) -> str:
    return subprocess.run([binary, *map(str, arguments)], capture_output=True, text=True, check=True).stdout


def run_json(binary: str, *arguments: object) -> Any:
    return json.loads(run(binary, *arguments, "--json"))


def run_csv(binary: str, *arguments: object) -> list[Row]:
    return list(csv.DictReader(run(binary, *arguments).splitlines()))


def held_out(data: Path) -> set[str]:
    return {row["student"] for row in read(data / "students.csv") if row["split"] == "test"}


def replay_split(binary: str, data: Path, scratch: Path) -> list[Row]:
    """Replays the training students and then the test students into scratch/state; gives the latter's predictions."""
    test, events = held_out(data), read(data / "events.csv")
    first = write(scratch / "train.csv", [row for row in events if row["student"] not in test])
    second = write(scratch / "test.csv", [row for row in events if row["student"] in test])
    predictions = scratch / "predictions.csv"
    options = ["--skills", data / "skills.csv", "--state", scratch / "state", "--predictions", predictions]
    run(binary, "replay", first, second, *options)
    return [row for row in read(predictions) if row["student"] in test]


def pairs(rows: Iterable[Row], column: str) -> list[tuple[float, int]]:
    """Each response's chance in `column`, with its outcome."""
    return [(float(row[column]), int(row["correct"])) for row in rows]


def log_loss(scored: Sequence[tuple[float, int]]) -> float:
    return -sum(math.log(p if right else 1 - p) for p, right in scored) / len(scored)


def auc(scored: Sequence[tuple[float, int]]) -> float:
    wrong_below, ordered = 0, 0.0
    for _, tied in groupby(sorted(scored), key=lambda pair: pair[0]):
        outcomes = [right for _, right in tied]
        wrong = outcomes.count(0)
        ordered += sum(outcomes) * (wrong_below + wrong / 2)
        wrong_below += wrong
    return ordered / wrong_below / (len(scored) - wrong_below)


def calibration_error(scored: Sequence[tuple[float, int]]) -> float:
    """The mean gap between chance and outcome over ten equal bins, weighted by their responses."""
    gaps = [0.0] * 10
    for p, right in scored:
        gaps[min(int(p * 10), 9)] += p - right
    return sum(map(abs, gaps)) / len(scored)
