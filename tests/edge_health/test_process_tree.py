"""True peaks and CPU time of real process trees."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from phigate.edge_health.sensors.process_tree import ProcessTree

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="peaks restart, and sharing is known, only on Linux")

MIB = 2**20
SERVER = """
import os, resource, subprocess, sys, time
def take(mib): return b"x" * (mib << 20)
def child(code): return subprocess.Popen([sys.executable, "-S", "-c", code], stdin=-1, stdout=-1)
def holder(mib):
    process = child(f"held = b'x' * ({mib} << 20); print(flush=True); input()")
    process.stdout.readline()
    return process
def twin():
    ours, theirs = os.pipe()
    if os.fork() == 0:
        os.close(theirs); os.read(ours, 1); os._exit(0)
for line in sys.stdin:
    exec(line)
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024, flush=True)
"""


@contextmanager
def watched():
    """Yields the tree, and a function that runs a line in its root, unpolled, and gives the peak in MiB."""
    with subprocess.Popen([sys.executable, "-S", "-c", SERVER], stdin=-1, stdout=-1, text=True) as root:
        tree = ProcessTree(root.pid)

        def peak_mib(line):
            print(line, file=root.stdin, flush=True)
            return tree.take_peak_bytes(int(root.stdout.readline())) / MIB

        yield tree, peak_mib


def test_a_spike_between_polls_is_caught_and_the_next_peak_starts_afresh():
    with watched() as (_, peak_mib):
        idle = peak_mib("pass")
        assert peak_mib("take(60)") == pytest.approx(idle + 60, abs=5)
        assert peak_mib("pass") == pytest.approx(idle, abs=5)


def test_a_child_that_no_poll_saw_is_counted():
    with watched() as (_, peak_mib):
        assert peak_mib("""child("b'x' * (100 << 20)").wait()""") == pytest.approx(120, abs=15)


def test_children_that_are_alive_together_add_up():
    with watched() as (_, peak_mib):
        assert peak_mib("both = holder(50), holder(50)") == pytest.approx(120, abs=15)


def test_a_small_child_is_not_charged_with_the_peak_that_it_inherits():
    with watched() as (_, peak_mib):
        held = peak_mib("held = take(100)")
        assert peak_mib("child('pass').wait()") == pytest.approx(held, abs=5)


def test_pages_shared_by_forks_are_not_counted_for_each():
    with watched() as (_, peak_mib):
        assert 100 < peak_mib("held = take(100); twin(); twin(); twin()") < 200


def test_cpu_time_covers_children_that_have_ended():
    with watched() as (tree, peak_mib):
        peak_mib("pass")
        before = tree.cpu_seconds()
        peak_mib("child('import time\\nwhile time.process_time() < 0.2: pass').wait()")
        assert tree.cpu_seconds() - before == pytest.approx(0.2, abs=0.08)


def test_a_tree_that_has_ended_reads_as_missing():
    with watched() as (tree, peak_mib):
        peak_mib("pass")
    assert tree.take_peak_bytes() is None
