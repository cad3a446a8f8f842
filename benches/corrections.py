#!/usr/bin/env python3
"""The time of each correction over HTTP in a large simulated state, and the memory of many idle courses. Linux only.

Usage: corrections.py GRAINWISE [STUDENTSxRESPONSES]     (default: 100000x100)

Each correction is the first request about a student with 1,000 responses, who is not in memory.
"""

import json
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from scale import Daemon, measure, replay, simulate

HISTORY, TRIES, COURSES, START = 1000, 20, 50, 1_725_000_000


def history(student: str, items: list[str], offset: int = 0) -> list[dict[str, object]]:
    return [
        {"student": student, "item": random.choice(items), "correct": random.random() < 0.7, "id": f"{student}-{n}",
         "time": START + 600 * n + offset}
        for n in range(HISTORY)
    ]


def is_erasing(daemon: Daemon) -> bool:
    daemon.call("/v1/status")
    return bool(json.loads(daemon.content)["unfinished_erasures"])


def corrections(binary: str, size: str, scratch: Path) -> None:
    print(f"{simulate(binary, size, scratch):,} responses")
    replay(binary, "in time order", scratch)
    rows = [line.split(",") for line in (scratch / "skills.csv").read_text().splitlines()[1:]]
    items, unit = [row[0] for row in rows], rows[0][1]
    late = {"item": items[0], "correct": False, "time": START + 1}
    kinds: dict[str, Callable[[str], float]] = {
        "void": lambda name: daemon.call(f"/v1/students/{name}/responses/{name}-3", method="DELETE"),
        "late": lambda name: daemon.call("/v1/responses", late | {"student": name}),
        "override": lambda name: daemon.call(f"/v1/students/{name}/overrides/{unit}", {"status": "mastered"}, "PUT"),
        "reset": lambda name: daemon.call(f"/v1/students/{name}/reset", {"within": unit}),
        "placement": lambda name: daemon.call(f"/v1/students/{name}/placement", {}),
        "merge": lambda name: daemon.call("/v1/merge", {"from": f"guest-{name}", "into": name}),
        "erasure": lambda name: daemon.call(f"/v1/students/{name}?wait=false", method="DELETE"),
    }
    daemon = Daemon(binary, scratch / "state")
    for name in (f"{kind}{n}" for kind in kinds for n in range(TRIES)):
        daemon.call("/v1/responses", history(name, items) + history(f"guest-{name}", items, 300))
    daemon.stop()
    daemon = Daemon(binary, scratch / "state")
    time.sleep(2)
    for kind, correct in kinds.items():
        times = []
        for n in range(TRIES):
            times.append(correct(f"{kind}{n}"))
            time.sleep(0.1)
        print(f"  {kind}: median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms, "
              f"{sum(ms >= 20 for ms in times)} of {TRIES} over 20 ms")
    while is_erasing(daemon):
        time.sleep(0.1)
    print(f"  erasure, waiting for the files: {daemon.call('/v1/students/void0', method='DELETE'):.0f} ms")
    print(f"  a page of 1,000 students: {daemon.call('/v1/students'):.0f} ms")
    print(f"  one student's changes, from the feed's beginning: {daemon.call('/v1/changes?student=late0'):.0f} ms")
    daemon.stop()


def courses(binary: str, scratch: Path) -> None:
    """Each has 30 students with 100 responses, a skills file and an inbox."""
    measure([binary, "simulate", "--students", "30", "--responses", "100", "--out", str(scratch)])
    config = scratch / "grainwise.toml"
    config.write_text("".join(f"[courses.c{n}]\nskills = 'skills.csv'\nwatch = 'in{n}'\n" for n in range(COURSES)))
    for n in range(COURSES):
        (scratch / f"in{n}").mkdir()
        (scratch / f"in{n}" / "events.csv").write_bytes((scratch / "events.csv").read_bytes())
    for moment in ("after learning", "after a restart"):
        daemon = Daemon(binary, scratch / "state", "--config", str(config))
        time.sleep(20)
        daemon.call("/courses")
        responses = sum(course["responses"] for course in json.loads(daemon.content)["courses"])
        before = cpu_seconds(daemon)
        time.sleep(5)
        print(f"{COURSES} courses, {responses:,} responses, {moment}: ready in {daemon.ready_seconds:.1f} s, "
              f"{daemon.mib('VmRSS'):.0f} MiB, {(cpu_seconds(daemon) - before) / 5:.1%} of a core")
        daemon.stop()


def cpu_seconds(daemon: Daemon) -> float:
    ticks = Path(f"/proc/{daemon.process.pid}/stat").read_text().split()[13:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    random.seed(1)
    with tempfile.TemporaryDirectory() as folder:
        corrections(sys.argv[1], (sys.argv[2:] or ["100000x100"])[0], Path(folder))
    with tempfile.TemporaryDirectory() as folder:
        courses(sys.argv[1], Path(folder))
