#!/usr/bin/env python3
"""Time, memory and disk on large simulated logs, and a daemon on the states that they leave. Linux only.

Usage: scale.py GRAINWISE [STUDENTSxRESPONSES...]     (default: 10000x100 100000x100 1000000x20)

Each log is replayed in four orders. It needs about 8 GB of scratch space.
"""

import http.client
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

TOKEN = "benchmark"
MIB = 1 << 20
# Shell filters on student,item,time,correct. The first two are the worst cases for the cache.
ORDERS = {
    "untimed, shuffled": "read -r _; echo student,item,correct; cut -d, -f1,2,4 | shuf --random-source=events.csv",
    "untimed, students taking turns": "read -r _; echo student,item,correct; "
    "awk -F, -v OFS=, '{print n[$1]++, $1, $2, $4}' | sort -s -n -t, -k1,1 | cut -d, -f2-",
    "sorted by student": 'read -r header; echo "$header"; LC_ALL=C sort -s -t, -k1,1',
    "in time order": "cat",
}


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and the most resident MiB."""
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - began, usage.ru_maxrss / 1024


class Daemon:
    def __init__(self, binary: str, state: Path, *options: str) -> None:
        began, log = time.perf_counter(), state.with_name("status.log")
        log.write_text("")
        command = [binary, "run", "--state", str(state), "--listen", "0", "--log", str(log), *options]
        self.process = subprocess.Popen(command, env=os.environ | {"GRAINWISE_TOKEN": TOKEN})
        while " ready" not in log.read_text():
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.005)
        self.ready_seconds = time.perf_counter() - began
        self.connection = http.client.HTTPConnection(log.read_text().split("listening on http://")[1].split()[0])

    def call(self, path: str, body: object = None, method: str = "") -> float:
        """The milliseconds that a request took. Its reply is left in `content`."""
        text, began = None if body is None else json.dumps(body), time.perf_counter()
        self.connection.request(method or ("POST" if text else "GET"), path, text, {"Authorization": f"Bearer {TOKEN}"})
        reply = self.connection.getresponse()
        self.content = reply.read()
        assert reply.status == 200, self.content
        return (time.perf_counter() - began) * 1000

    def post(self, students: list[str], item: str) -> float:
        return self.call("/v1/responses", [{"student": name, "item": item, "correct": True} for name in students])

    def stop(self, kill: bool = False) -> None:
        self.connection.close()
        self.process.kill() if kill else self.process.terminate()
        self.process.wait()

    def mib(self, field: str = "VmHWM") -> float:
        """Resident memory: at its peak, or with `VmRSS` now."""
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def pause(daemon: Daemon, command: list[str], students: list[str], item: str) -> str:
    """Posts one response after another while a command runs."""
    runner = threading.Thread(target=measure, args=(command,))
    began, waits = time.perf_counter(), [0.0]
    runner.start()
    while runner.is_alive():
        waits.append(daemon.post([random.choice(students)], item))
        time.sleep(0.002)
    return f"{time.perf_counter() - began:.1f} s, longest acknowledgement {max(waits):.0f} ms"


def exercise(binary: str, state: Path, students: list[str], item: str) -> None:
    daemon = Daemon(binary, state)
    reads = sorted(daemon.call(f"/v1/students/{name}") for name in random.sample(students, 3000))
    print(f"  first start: ready in {daemon.ready_seconds:.2f} s")
    print(f"  a student not in memory, over HTTP: median {reads[1500]:.2f} ms, p99 {reads[2970]:.2f} ms")
    print(f"  the page: {daemon.call('/'):.0f} ms")
    began, posted = time.perf_counter(), 0
    while time.perf_counter() - began < 14:
        daemon.post(random.sample(students, 50), item)
        posted += 50
        time.sleep(0.01)
    daemon.stop(kill=True)
    daemon = Daemon(binary, state)
    print(f"  after {posted:,} responses of random students in 14 s and kill -9: ready in {daemon.ready_seconds:.2f} s")
    daemon.stop()
    daemon = Daemon(binary, state)
    print(f"  clean start: ready in {daemon.ready_seconds:.2f} s")
    backup = state.with_name("backup")
    for arguments in (["backup", "--out", str(backup)], ["erase", students[0]], ["rebuild"]):
        report = pause(daemon, [binary, *arguments, "--state", str(state)], students[1:], item)
        print(f"  {arguments[0]}: {report}; the daemon's peak so far {daemon.mib():.0f} MiB", flush=True)
    daemon.stop()
    shutil.rmtree(backup)


def bytes_under(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*"))


def simulate(binary: str, size: str, scratch: Path) -> int:
    students, each = size.split("x")
    measure([binary, "simulate", "--students", students, "--responses", each, "--out", str(scratch)])
    return int(students) * int(each)


def students_in(scratch: Path) -> list[str]:
    return [line.split(",")[0] for line in (scratch / "students.csv").read_text().splitlines()[1:]]


def replay(binary: str, order: str, scratch: Path) -> tuple[float, float]:
    subprocess.run(f"({ORDERS[order]}) < events.csv > log.csv", shell=True, check=True, cwd=scratch)
    shutil.rmtree(scratch / "state", ignore_errors=True)
    os.sync()
    log, skills, state = (str(scratch / name) for name in ("log.csv", "skills.csv", "state"))
    return measure([binary, "replay", log, "--skills", skills, "--state", state])


def history_bytes(binary: str, scratch: Path) -> float:
    """What the whole state grows by with each further response, once students have met every skill."""
    sizes = []
    for size in ("1000x2000", "1000x4000"):
        responses = simulate(binary, size, scratch)
        replay(binary, "in time order", scratch)
        sizes.append((responses, bytes_under(scratch / "state")))
    return (sizes[1][1] - sizes[0][1]) / (sizes[1][0] - sizes[0][0])


def run(binary: str, size: str, scratch: Path) -> None:
    responses, state = simulate(binary, size, scratch), scratch / "state"
    for order in ORDERS:
        seconds, peak = replay(binary, order, scratch)
        print(f"{size}, {order}: {seconds:.2f} s, {responses / seconds:,.0f}/s, {peak:.0f} MiB", flush=True)
    journal = (state / "journal").stat().st_size
    estimates = bytes_under(state / "estimates")
    print(f"  journal {journal / responses:.1f} bytes a response; estimates {estimates / MIB:.0f} MiB")
    exercise(binary, state, students_in(scratch), (scratch / "skills.csv").read_text().splitlines()[1].split(",")[0])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    random.seed(1)
    with tempfile.TemporaryDirectory() as folder:
        print(f"history on disk: {history_bytes(sys.argv[1], Path(folder)):.1f} bytes a response")
    for wanted in sys.argv[2:] or ["10000x100", "100000x100", "1000000x20"]:
        with tempfile.TemporaryDirectory() as folder:
            run(sys.argv[1], wanted, Path(folder))
