"""One measure of progress for all the jobs of a batch."""

import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from sv.launch.batch import Batch
from sv.launch.logs import fraction_done

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def meter(batch: Batch, jobs: Sequence[int]) -> Iterator[Callable[[Collection[int]], None]]:
    """Yield `update(ended jobs)`, which draws a bar on a terminal and writes occasional lines anywhere else."""
    label = batch.log("*").name
    start = last = time.monotonic()
    done = 0.0
    bar = None

    def update(ended: Collection[int]) -> None:
        nonlocal last, done
        now = time.monotonic()
        if now - last < (1 if bar is not None else max(_SECONDS_BETWEEN_LINES, (now - start) / 10)):
            return
        last = now
        done = max(done, sum(1 if job in ended else fraction_done(batch.log(job)) for job in jobs) / len(jobs))
        count = f"{len(ended)} of {len(jobs)} jobs ended"
        if bar is not None:
            bar.set_postfix_str(count, refresh=False)
            bar.update(done - bar.n)
        else:
            left = f", about {(now - start) * (1 - done) / done:.0f} s left" if done else ""
            print(f"{label}: {done:.0%}, {count}{left}", file=sys.stderr)

    with ExitStack() as stack:
        if sys.stderr.isatty():
            from tqdm import tqdm

            shape = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
            tqdm.monitor_interval = 0  # No thread, since the launcher forks.
            bar = tqdm(desc=label, total=1, bar_format=shape, delay=1, miniters=0, smoothing=0, leave=False)
            stack.enter_context(bar)
        yield update
