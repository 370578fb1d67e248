"""Lines of JSON for `collect`, written so that no mock, fake file system or full disk can trip a test."""

from __future__ import annotations

import json
import os
import time

from . import places


class System:
    """Functions as they were at the start. Mocks replace a module's names, and pyfakefs our own globals too."""

    open, close, read, write, seek = os.open, os.close, os.read, os.write, os.lseek
    pid, clock, now = os.getpid, time.perf_counter, time.time
    encode, decode = json.JSONEncoder(ensure_ascii=False).encode, json.JSONDecoder().decode
    binary = getattr(os, "O_BINARY", 0)
    appending = os.O_WRONLY | os.O_CREAT | os.O_APPEND | binary
    reading = os.O_RDONLY | binary


def append(path: str, record: object) -> None:
    """The file is opened each time, since tests may close or count open files. A lost line leaves the run not whole."""
    line = (System.encode(record) + "\n").encode(errors="replace")
    try:
        file = System.open(path, System.appending, 0o600)
        try:
            System.write(file, line)
        finally:
            System.close(file)
    except OSError:
        pass


def read(path: str, offset: int = 0) -> bytes:
    """A file from `offset` on, or nothing if it cannot be read."""
    chunks = []
    try:
        file = System.open(path, System.reading)
        try:
            System.seek(file, offset, 0)
            while chunk := System.read(file, 1 << 16):
                chunks.append(chunk)
        finally:
            System.close(file)
    except OSError:
        pass
    return b"".join(chunks)


def new_unit() -> str:
    return f"{int(System.now() * 1000)}-{System.pid()}"


# The start of a runner that this process writes for.
unit = places.VARIABLES.get(places.UNIT) or new_unit()


def own_file(place: str) -> str:
    return f"{places.work}/{place}/{unit}.{System.pid()}"


def write(event: str, **fields: object) -> None:
    append(own_file("journal"), {"event": event, **fields})
