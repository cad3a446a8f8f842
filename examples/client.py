#!/usr/bin/env python3
"""A grainwise client on the standard library alone.

Usage: GRAINWISE_TOKEN=... client.py [URL]     (it posts three responses of a student named "example")
"""

import json
import os
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
import uuid
from collections.abc import Iterator
from http.client import HTTPException
from typing import Any

Json = dict[str, Any]


class RefusedError(Exception):
    """The daemon said no, and a retry would not help. Status 410 means that a cursor's epoch is over."""

    def __init__(self, status: int, body: str) -> None:
        super().__init__(f"{status}: {body}")
        self.status = status


class Client:
    def __init__(self, url: str, token: str, tries: int = 8) -> None:
        self.url, self.token, self.tries = url.rstrip("/"), token, tries

    def call(self, path: str, body: object = None) -> Json:
        """Retries through overload and restarts, which is safe because every response has an id."""
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers)
        for attempt in range(self.tries):
            pause = 0.1 * 2.0**attempt
            try:
                with urllib.request.urlopen(request, timeout=90) as reply:
                    answer: Json = json.load(reply)
                    return answer
            except urllib.error.HTTPError as error:
                if error.code not in (429, 503):
                    raise RefusedError(error.code, error.read().decode()) from None
                pause = float(error.headers.get("Retry-After", pause))
            except (OSError, HTTPException):
                pass
            time.sleep(pause)
        raise TimeoutError(f"{self.url} did not answer in {self.tries} tries")

    def post(self, responses: list[Json]) -> list[Json]:
        """Returns a verdict for each response, once they are durable. Prefer ids from your own database."""
        named = [{"id": str(uuid.uuid4())} | response for response in responses]
        return list(self.call("/v1/responses", named)["results"])

    def student(self, student: str) -> Json:
        return self.call("/v1/students/" + urllib.parse.quote(student, safe=""))

    def next_steps(self, student: str, within: str | None = None) -> Json:
        return dict(self.call("/v1/next", {"student": student, "within": within})["students"][0])

    def follow(self, cursor: str = "0", wait: float = 30) -> Iterator[tuple[list[Json], str]]:
        """Yields each page of changes with the cursor to store once they are handled."""
        while True:
            page = self.call(f"/v1/changes?after={cursor}&wait={wait}")
            cursor = page["cursor"]
            yield page["changes"], cursor


def main() -> None:
    client = Client(sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8080", os.environ["GRAINWISE_TOKEN"])
    cursor = client.call("/v1/status")["cursor"]
    item = client.next_steps("example")["items"][0]["item"]
    for verdict in client.post([{"student": "example", "item": item, "correct": True}] * 3):
        print(verdict["status"], "with p_correct", verdict["p_correct"])
    print("level:", client.student("example")["reason"])
    changes, _ = next(client.follow(cursor, wait=0))
    for change in changes:
        print("change:", change)


if __name__ == "__main__":
    main()
