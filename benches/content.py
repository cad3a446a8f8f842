#!/usr/bin/env python3
"""The author's page on real logs: where an item with a reversed key ranks, and how steady the branches' verdicts are.

Usage: content.py GRAINWISE DATA_DIR...     (each with events.csv and skills.csv, and outcomes of 0 and 1)
"""

import csv
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

Row = dict[str, str]


def tables(binary: str, data: Path, log: list[Row]) -> dict[str, list[list[str]]]:
    """Those of the page after a replay, by title."""
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "log.csv").open("w") as file:
            writer = csv.DictWriter(file, list(log[0]))
            writer.writeheader()
            writer.writerows(log)
        state = ["--state", f"{folder}/state"]
        replay = [binary, "replay", f"{folder}/log.csv", "--skills", str(data / "skills.csv"), *state]
        subprocess.run(replay, check=True, capture_output=True)
        page = subprocess.check_output([binary, "report", "--view", "content", *state], text=True)
    cards = (card.split("</h3>") for card in page.split("<h3>")[1:])
    return {title: [re.findall("<bdi>(.*?)</bdi>", row) for row in body.split("<tr>")[2:]] for title, body in cards}


def rank_when_reversed(binary: str, data: Path, log: list[Row], item: str) -> str:
    flipped = [row | {"correct": str(1 - int(row["correct"]))} if row["item"] == item else row for row in log]
    suspects = [row[0] for row in tables(binary, data, flipped)["Suspect keys"]]
    return str(suspects.index(item) + 1) if item in suspects else "-"


def steadiness(binary: str, data: Path, log: list[Row]) -> str:
    """Of two halves of the students, each replayed alone."""
    half = set(sorted({row["student"] for row in log})[::2])
    sides = [tables(binary, data, [row for row in log if (row["student"] in half) == side]) for side in (True, False)]
    one, other = ({(row[0], row[2]): row for row in side.get("Branches", [])} for side in sides)
    pairs = [(one[branch], other[branch]) for branch in one if branch in other]
    if len(pairs) < 3:
        return "too few branches"
    first, second = ([float(pair[side][5].split()[0]) for pair in pairs] for side in (0, 1))
    decided = [pair[0][1] == pair[1][1] for pair in pairs if "unclear" not in (pair[0][1], pair[1][1])]
    return (f"{len(pairs)} branches, leads correlate {statistics.correlation(first, second):.2f}; "
            f"{len(decided)} have a verdict in both halves, and {sum(decided)} the same")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for directory in map(Path, sys.argv[2:]):
        events = list(csv.DictReader((directory / "events.csv").read_text().splitlines()))
        most_used = Counter(row["item"] for row in events).most_common(10)
        ranks = " ".join(rank_when_reversed(sys.argv[1], directory, events, item) for item, _ in most_used)
        print(f"{directory.name}: ranks {ranks}; {steadiness(sys.argv[1], directory, events)}", flush=True)
