#!/usr/bin/env python3
"""The paper preset's one pass against a batch fit of the same model, student by student.

Usage: paper.py GRAINWISE DATA_DIR YEAR_START FIT.json...

DATA_DIR has events.csv (times in Unix seconds) and skills.csv. Each FIT.json has `students`: a list of `student`,
`intercept` and `slope`, from glmer(correct ~ 0 + skill + skill:months + (months | student)) at some level, with months
of 30 days since YEAR_START.
"""

import json
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from statistics import correlation

from replays import read, run, run_csv

MONTH = 30 * 86400


def main(binary: str, folder: str, year_start: str, *fits: str) -> None:
    data, start = Path(folder), datetime.fromisoformat(year_start).replace(tzinfo=UTC).timestamp()
    events = sorted(read(data / "events.csv"), key=lambda row: int(row["time"]))
    last_month = {row["student"]: (int(row["time"]) - start) / MONTH for row in events}
    with tempfile.TemporaryDirectory() as scratch:
        config, state = Path(scratch, "grainwise.toml"), ["--state", f"{scratch}/state"]
        config.write_text(f'[model]\npreset = "paper"\nyear_start = {year_start}\n')
        run(binary, "replay", data / "events.csv", "--skills", data / "skills.csv", "--config", config, *state)
        live = {row["student"]: row for row in run_csv(binary, "export", "students", *state)}
    for path in map(Path, fits):
        batch = json.loads(path.read_text())["students"]
        ability = [row["intercept"] + row["slope"] * last_month[row["student"]] for row in batch]
        r_ability = correlation(ability, [float(live[row["student"]]["ability"]) for row in batch])
        r_growth = correlation(
            [row["slope"] for row in batch], [float(live[row["student"]]["growth"]) for row in batch]
        )
        print(f"{path.name}: ability at the last response r = {r_ability:.4f}, growth r = {r_growth:.4f}")


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
