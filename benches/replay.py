#!/usr/bin/env python3
"""Durable replay, as a whole process with its last checkpoint, beside Vowpal Wabbit in the same run.

Usage: replay.py GRAINWISE PEER_SCRIPT DATA_DIR...

Each DATA_DIR has events.csv and skills.csv. `python PEER_SCRIPT DATA_DIR vw` must print a JSON line with
`responses_per_second`. The two take turns, five runs each, and the best are compared.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 5


def replay_rate(binary: str, data: Path) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        command = [binary, "replay", str(data / "events.csv"), "--skills", str(data / "skills.csv"), "--json"]
        began = time.perf_counter()
        done = subprocess.run([*command, "--state", f"{scratch}/state"], capture_output=True, check=True)
        return float(json.loads(done.stdout)["applied"] / (time.perf_counter() - began))


def peer_rate(script: str, data: Path) -> float:
    return float(json.loads(subprocess.check_output([sys.executable, script, str(data), "vw"]))["responses_per_second"])


def main(binary: str, script: str, *folders: str) -> None:
    for data in map(Path, folders):
        ours: list[float] = []
        theirs: list[float] = []
        for _ in range(ROUNDS):
            theirs.append(peer_rate(script, data))
            ours.append(replay_rate(binary, data))
        own, peer = max(ours), max(theirs)
        print(f"{data.name}: grainwise {own:,.0f}/s, Vowpal Wabbit {peer:,.0f}/s, ratio {own / peer:.2f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
