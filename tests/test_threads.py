import threading

import pytest

from sv import threads
from sv.threads import in_threads
from tests.helpers import attempt

WAIT = 60  # Seconds after which a test gives up, rather than hang.


@pytest.fixture(autouse=True)
def _four_cpus(monkeypatch):
    monkeypatch.setattr(threads, "cpu_count", lambda: 4)


@pytest.mark.parametrize("count", [1, 2, 9])
def test_results_and_errors_come_in_the_order_of_the_jobs(count):
    results = {}
    for key, job in in_threads(((n, lambda n=n: 60 // (n % 7)) for n in range(30)), count):
        try:
            results[key] = job()
        except ZeroDivisionError:
            results[key] = None
    assert list(results.items()) == [(n, 60 // (n % 7) if n % 7 else None) for n in range(30)]


def test_a_slow_job_does_not_hold_up_the_other_thread():
    last_has_run = threading.Event()
    jobs = [lambda: last_has_run.wait(WAIT), *[lambda: True] * 50, lambda: last_has_run.set() or True]
    assert [job() for _, job in in_threads(enumerate(jobs), 2)] == [True] * 52


def test_only_one_job_is_read_ahead_of_the_threads():
    finished, held, all_busy = [], [], threading.Barrier(3, timeout=WAIT)

    def jobs():
        for number in range(30):
            held.append(number + 1 - len(finished))
            yield number, lambda: finished.append(all_busy.wait())

    assert [job() for _, job in in_threads(jobs(), 3)] == [None] * 30
    assert max(held) <= 4


def test_a_tools_help_gives_the_option_one_meaning():
    lines = [line for line in attempt("index_recordings.py", "--help").stderr.splitlines() if "--num-threads" in line]
    assert len(lines) == 1 and "Recordings to work on at once" in lines[0]
