import io
import multiprocessing
import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

from ngcs._compute import progress, threads
from ngcs._compute.progress import show_progress, stage
from ngcs._compute.threads import (
    own_threads,
    parallel_map,
    stop_if_abandoned,
    thread_count,
)

PATIENCE = 60  # seconds; reached only when a test fails


@pytest.fixture
def two_threads():
    thread_count()  # loads every BLAS
    with threadpool_limits(2):
        if thread_count() != 2:
            pytest.skip("needs a BLAS whose threads can be set")
        yield


def test_overlapping_fits_leave_blas_as_it_was(two_threads):
    before, (entered, may_leave) = threadpool_info(), (threading.Event(), threading.Event())

    def outlast():
        with own_threads():
            entered.set()
            may_leave.wait(PATIENCE)

    with ThreadPoolExecutor(1) as pool:
        with own_threads():
            pool.submit(outlast)
            assert entered.wait(PATIENCE)
        may_leave.set()
    assert threadpool_info() == before


def test_an_interrupt_ends_the_running_tasks(two_threads):
    running, stopped = threading.Event(), []

    def task(number):
        if number == 0:
            running.wait(PATIENCE)
            raise KeyboardInterrupt
        running.set()
        try:
            for _ in range(100 * PATIENCE):
                stop_if_abandoned()
                threading.Event().wait(0.01)
        except CancelledError:
            stopped.append(number)

    with pytest.raises(KeyboardInterrupt):
        parallel_map(task, [0, 1])
    assert stopped == [1]


def test_nested_tasks_start_no_more_threads(two_threads):
    found = parallel_map(lambda _: parallel_map(lambda _: threading.get_ident(), range(4)), [0, 1])
    assert all(len(set(names)) == 1 for names in found)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_starts_its_own_threads(two_threads):
    with own_threads():
        parallel_map(abs, [-1, -2])
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(parallel_map, (abs, [-1, -2])).get(PATIENCE) == [1, 2]


@pytest.mark.parametrize("name", threads._CAPS)
def test_caps_hold_where_no_blas_is_seen(monkeypatch, name):
    monkeypatch.setattr(threads, "_pools", lambda: ThreadpoolController().select(user_api="none"))
    monkeypatch.setattr(threads, "usable_cores", lambda: 8)
    for cap in threads._CAPS:
        monkeypatch.delenv(cap, raising=False)
    assert thread_count() == 8
    monkeypatch.setenv(name, "3")
    assert thread_count() == 3


def test_progress_is_shown_only_on_request(monkeypatch):
    seen = threading.Event()

    class Screen(io.StringIO):
        def write(self, text):
            if "Fitting: Columns 75%" in text:
                seen.set()
            return super().write(text)

    monkeypatch.setattr(sys, "stderr", screen := Screen())
    monkeypatch.setattr(progress, "INTERVAL", 0.001)
    with stage("Fitting"):
        parallel_map(abs, range(4), "Columns")
    assert not screen.getvalue()
    with show_progress(), stage("Fitting"):
        assert parallel_map(lambda i: i < 3 or seen.wait(PATIENCE), range(4), "Columns")[-1]
    assert not screen.getvalue().split("\r")[-2].strip()  # the line is wiped
