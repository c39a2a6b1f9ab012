"""Working on several recordings at once. A network and the compiled loops leave Python's lock to the other threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from sv.process import cpu_count
from sv.settings import Settings, setting

K = TypeVar("K")
T = TypeVar("T")
Job = tuple[K, Callable[[], T]]


@dataclass(frozen=True)
class ThreadSettings(Settings):
    num_threads: int = setting(1, "Recordings to work on at once, at most one for each CPU", minimum=1, maximum=1024)


def in_threads(jobs: Iterable[Job[K, T]], num_threads: int) -> Iterator[Job[K, T]]:
    """The same jobs in the same order, but started ahead. Calling one gives its result, or raises its error.

    `jobs` is read by the caller's thread, and only as the threads become free, so few recordings are held at once.
    """
    if (num_threads := min(num_threads, cpu_count())) <= 1:
        yield from jobs
        return
    from concurrent.futures import Future, ThreadPoolExecutor
    from threading import Semaphore

    pool, room, started = ThreadPoolExecutor(num_threads), Semaphore(num_threads), deque[tuple[K, Future[T]]]()
    try:
        for key, job in jobs:
            started.append((key, future := pool.submit(job)))
            future.add_done_callback(lambda _: room.release())
            room.acquire()
            while started and started[0][1].done():
                key, future = started.popleft()
                yield key, future.result
        yield from ((key, future.result) for key, future in started)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
