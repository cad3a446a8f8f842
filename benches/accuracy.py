#!/usr/bin/env python3
"""Next-response accuracy on the test students of real logs, each response predicted before it is learned.

Usage: accuracy.py GRAINWISE DATA_DIR...

Each DATA_DIR has events.csv, skills.csv and students.csv (student, split).
"""

import statistics
import sys
import tempfile
from pathlib import Path

from replays import auc, calibration_error, log_loss, pairs, replay_split


def main(binary: str, *folders: str) -> None:
    print(f"{'set':16} {'AUC':>6} {'log loss':>8} {'calibration':>11} {'chosen':>7} {'best fixed':>10}")
    losses = []
    for data in map(Path, folders):
        with tempfile.TemporaryDirectory() as scratch:
            rows = replay_split(binary, data, Path(scratch))
        blend = pairs(rows, "p_correct")
        chosen = log_loss([(float(row[f"p_at_{row['level']}"]), int(row["correct"])) for row in rows])
        fixed = min(log_loss(pairs(rows, column)) for column in rows[0] if column.startswith("p_at_"))
        losses.append(log_loss(blend))
        figures = f"{auc(blend):6.4f} {losses[-1]:8.4f} {calibration_error(blend):11.4f} {chosen:7.4f} {fixed:10.4f}"
        print(f"{data.name:16} {figures}")
    print(f"mean log loss {statistics.mean(losses):.4f}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
