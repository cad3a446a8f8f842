#!/usr/bin/env python3
"""How soon a daemon is ready after kill -9, and how long acknowledgements wait meanwhile. Its students are simulated.

Usage: crash.py GRAINWISE [STUDENTSxRESPONSES]     (default: 1000000x20)

The log is dropped in the inbox, and the daemon is killed again and again until all of it is in: first while the file is
alone, and then while a client posts for random students.
"""

import json
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

from scale import Daemon, simulate, students_in

SECONDS_BETWEEN_KILLS = [12, 20, 35, 60, 120, 240]


def run(binary: str, scratch: Path, responses: int, has_client: bool) -> None:
    state, inbox = scratch / "state", scratch / "inbox"
    shutil.rmtree(state, ignore_errors=True)
    students = students_in(scratch)
    options = ("--skills", str(scratch / "skills.csv"), "--watch", str(inbox))
    daemon, held = Daemon(binary, state, *options), 0
    for seconds in SECONDS_BETWEEN_KILLS:
        began, waits = time.perf_counter(), []
        while time.perf_counter() - began < seconds and held < responses:
            if has_client:
                waits.append(daemon.post([random.choice(students)], "live"))
            daemon.call("/v1/status")
            held = json.loads(daemon.content)["responses"]
            time.sleep(0.02)
        lasted = time.perf_counter() - began
        daemon.stop(kill=True)
        daemon = Daemon(binary, state, *options)
        report = f"killed after {lasted:.0f} s, at {held:,} responses: ready in {daemon.ready_seconds:.2f} s"
        if waits:
            waits.sort()
            report += f"; acknowledgements: p99 {waits[len(waits) * 99 // 100]:.0f} ms, longest {waits[-1]:.0f} ms"
        print(report, flush=True)
        if held >= responses:
            break
    daemon.stop(kill=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    random.seed(1)
    with tempfile.TemporaryDirectory() as folder:
        count = simulate(sys.argv[1], (sys.argv[2:] or ["1000000x20"])[0], Path(folder))
        Path(folder, "inbox").mkdir()
        Path(folder, "events.csv").rename(Path(folder, "inbox", "events.csv"))
        for with_client in (False, True):
            print("with a client" if with_client else "the file alone")
            run(sys.argv[1], Path(folder), count, with_client)
