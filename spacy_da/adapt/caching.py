"""Results that are computed once, by whichever thread first needs them."""

import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Once(Generic[T]):
    """Holds one value. Other threads that ask for it wait until it is there."""

    def __init__(self, value: T | None = None) -> None:
        self._value, self._lock = value, threading.Lock()

    def holds(self, value: T | None) -> bool:
        return value is not None and self._value is value

    def get(self, compute: Callable[[], T]) -> T:
        with self._lock:
            if self._value is None:
                self._value = compute()
            return self._value


class SharedResults:
    """Results that several problems can use, found by what they were computed from."""

    def __init__(self) -> None:
        self._entries: list[tuple[Hashable, Sequence[Any], Once]] = []
        self._lock = threading.Lock()

    def entry(self, key: Hashable, objects: Sequence[Any]) -> Once:
        """The entry with an equal key and the very same objects, which are too large to compare."""
        with self._lock:
            for known_key, known_objects, entry in self._entries:
                pairs = zip(objects, known_objects, strict=True)
                if key == known_key and all(ours is theirs for ours, theirs in pairs):
                    return entry
            self._entries.append((key, objects, Once()))
            return self._entries[-1][-1]
