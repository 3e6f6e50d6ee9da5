"""Threads, signals and child processes. Each test has an interpreter of its own, which may hang."""

import os
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs signals and fork")

SETUP = """
import multiprocessing, os, signal, threading
import numpy  # It does not survive an interrupt of its import.
import signorini as sg

signal.signal(signal.SIGINT, signal.default_int_handler)
pile = sg.Simulation("silo", spheres=2000)
ENDLESS = dict(solver="pgs:order=colored", tol=0, max_iter=1e15)
SLEEPER = "exec:sh -c 'sleep 1000'"
"""


def run(code):
    with open("script.py", "w") as file:
        file.write(SETUP + textwrap.dedent(code))
    subprocess.run([sys.executable, "script.py"], check=True, timeout=120)


@pytest.mark.parametrize(
    "work",
    [
        "sg.solve(pile.problem(), threads=1, **ENDLESS)",
        "sg.solve(pile.problem(), threads=2, **ENDLESS)",
        "sg.solve(pile.problem(), SLEEPER, time_limit=1e9)",
        "sg.Simulation('column', solver=SLEEPER).step()",
        "pile.step(10**9)",
        "sg.Simulation('silo', spheres=200, **ENDLESS).step()",
        "sg.compare(sg.planted().problem, ['pgs'], tol=0, max_iter=1e15)",
    ],
)
def test_ctrl_c(work):
    # The timer's thread can send the signal only if the GIL is free.
    run(f"""
        try:
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            {work}
        except KeyboardInterrupt:
            assert sg.solve(sg.planted().problem, threads=2).status == "converged"
        else:
            raise AssertionError("it ended by itself")
    """)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_children_and_threads_get_the_same_bits(method):
    run(f"""
        from concurrent.futures import ThreadPoolExecutor

        def sweep(problem):
            return sg.solve(problem, "pgs:order=colored", tol=0, max_iter=3, threads=2)

        if __name__ == "__main__":
            problems = [pile.problem()] * 2
            expected = sweep(problems[0]).impulses
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                solutions = pool.map(sweep, problems)
            with ThreadPoolExecutor(2) as pool:
                solutions += pool.map(sweep, problems)
            assert expected.any() and all((s.impulses == expected).all() for s in solutions)
    """)


def test_a_child_of_fork_can_read_a_large_problem():
    run("""
        import pickle

        stored = pickle.dumps(sg.planted(20000, form="rigid").problem)

        def rows(stored):
            return pickle.loads(stored).rows

        assert rows(stored) == 60000
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.map(rows, [stored]) == [60000]
    """)
