"""The life of a process: its threads, its log lines and its exit. Launchers need no more, and so start quickly."""

import atexit
import gc
import logging
import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

from sv import __version__
from sv.errors import InputError

log = logging.getLogger("sv")

# The BLAS starts a busy thread on every core as it loads, which is before a tool's options are read. So a tool that
# imports this module first has it start with one. `exit_after` gives the programs that we start the user's values back.
_THREAD_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"
_users_threads = {name: os.environ[name] for name in _THREAD_VARIABLES if name in os.environ}
_starts_with_one_thread = "numpy" not in sys.modules
if _starts_with_one_thread:
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))


def program_name() -> str:
    return os.path.basename(sys.argv[0])


def _start_logging() -> None:
    logging.addLevelName(logging.INFO, "LOG")
    logging.addLevelName(logging.DEBUG, "VLOG[1]")
    shape = f"%(levelname)s ({program_name()}[{__version__}]:%(funcName)s():%(filename)s:%(lineno)d) %(message)s"
    logging.basicConfig(format=shape)


def cpu_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def limit_threads(count: int) -> None:
    """Hold the BLAS to `count` threads, whether it is loaded already or later."""
    count = min(count, cpu_count())  # Threads that share a CPU spin while they wait for one another.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(count)))
    if "numpy" in sys.modules and (count > 1 or not _starts_with_one_thread):
        from threadpoolctl import threadpool_limits

        threadpool_limits(count)


def _report(error: BaseException, message: str) -> None:
    """Log one line, under the name of the place that raised the error."""
    origin = traceback.extract_tb(error.__traceback__)[-1]
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in message)
    log.handle(
        log.makeRecord(log.name, logging.ERROR, origin.filename, origin.lineno or 0, line, (), None, origin.name)
    )


def _discard_stdout() -> None:
    """Keep the interpreter from failing again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def exit_after(work: Callable[[], int], *, error_status: int | None = None) -> NoReturn:
    """Exit with the status that `work` returns, or after one line about its error. Signals unwind it."""
    _start_logging()
    for name in _THREAD_VARIABLES:
        os.environ.pop(name, None)
    os.environ.update(_users_threads)
    # Modules live until the end, and numba and scipy bring many. Collections and the exit need not look through them.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for number in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) != signal.SIG_IGN:  # As it is under nohup.
            signal.signal(number, lambda number, _: sys.exit(128 + number))  # Unwinds, so partial files go.
    try:
        sys.exit(work())
    except BrokenPipeError:
        _discard_stdout()
        sys.exit(error_status or 128 + signal.SIGPIPE)
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)  # Dying of the signal is what tells a calling shell to stop too.
    except InputError as error:
        _report(error, str(error))
    except OSError as error:
        _report(error, f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError as error:
        _report(error, f"out of memory. {error}")
    except Exception:
        traceback.print_exc()
    _discard_stdout()
    sys.exit(error_status or 255)
