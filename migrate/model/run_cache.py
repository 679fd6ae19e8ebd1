"""Caches whose arguments may be secret. A program that calls the API lives on, so each call ends by emptying them."""

from collections.abc import Callable
from functools import lru_cache
from typing import ParamSpec, TypeVar, cast

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")

_clearers: list[Callable[[], None]] = []


def run_cache(size: int | None = None) -> Callable[[Callable[_Arguments, _Answer]], Callable[_Arguments, _Answer]]:
    """Like `lru_cache`, but unlimited by default. The function's answer must depend on nothing but its arguments."""

    def decorate(function: Callable[_Arguments, _Answer]) -> Callable[_Arguments, _Answer]:
        cached = lru_cache(size)(function)
        _clearers.append(cached.cache_clear)
        return cast("Callable[_Arguments, _Answer]", cached)

    return decorate


def clear_run_caches() -> None:
    for clear in _clearers:
        clear()
