"""Answers to deterministic LLM calls, so that a repeated call is free."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import InputError


class CallCache:
    """In memory, or in a file that several runs share. It cannot tell if a server swaps models."""

    def __init__(self, path: str | Path | None = None) -> None:
        self._lock = threading.Lock()
        try:
            self._answers = sqlite3.connect(
                path or ":memory:", timeout=30, check_same_thread=False, isolation_level=None
            )
            self._answers.execute("CREATE TABLE IF NOT EXISTS answers (call PRIMARY KEY, answer)")
        except sqlite3.Error as error:
            raise InputError(f"Cannot keep LLM answers in {path}: {error}.") from error

    def answer(self, call: Any, ask: Callable[[], Any]) -> Any:
        """The call and its answer are JSON. An empty answer is not kept."""
        key = hashlib.sha256(json.dumps(call, sort_keys=True).encode()).digest()
        with self._lock:
            row = self._answers.execute(
                "SELECT answer FROM answers WHERE call = ?", [key]
            ).fetchone()
        if row:
            return json.loads(row[0])
        if found := ask():
            with self._lock:
                self._answers.execute(
                    "REPLACE INTO answers VALUES (?, ?)", [key, json.dumps(found)]
                )
        return found
