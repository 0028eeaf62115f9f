"""The same seed gives the same result here, on two cores, and on a cluster."""

from functools import cache

import pytest
from distributed import LocalCluster

import isu
from isu import selectors
from isu.selectors import training
from isu.simulation import Habits, Simulator, simulate
from isu.testing import fuzz, fuzzing


@pytest.fixture(scope="module", params=["cores", "cluster"])
def workers(request):
    if request.param == "cores":
        yield 2
        return
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


def test_simulation(workers):
    agent = isu.load("travel", theory="ibis2").with_selector(lambda choice: choice.options[-1])
    simulator = Simulator(agent, habits=Habits(noise=0.3, changes=0.5))
    here, there = (simulate(simulator, agent, 80, 5, one, "failures").outcomes for one in (1, workers))
    assert here == there != simulate(simulator, agent, 80, 6, keep="failures").outcomes


def test_fuzzing(workers, write, monkeypatch):
    monkeypatch.setattr(fuzzing, "TURNS", 40)
    theory = write("t.isu", "THEORY: t EXTENDS: qud INVARIANT: rare THEN: not size(SHARED.BEL, 4)")
    here, there = (fuzz(isu.load("trip", theory=theory), 2000, workers=one) for one in (1, workers))
    assert here.faults and str(here) == str(there)


@cache
def self_played(workers):
    return selectors.train_planner(Simulator(isu.load("bargain")), dialogues=24, rounds=1, workers=workers).to_json()


def test_self_play(workers, monkeypatch):
    monkeypatch.setattr(training, "_BATCH", 10)
    assert self_played(1) == self_played(workers)


def test_a_worker_that_finds_other_rules_says_so(workers, write):
    agent = isu.load("fares", theory=write("t.isu", "THEORY: t EXTENDS: ibis1"))
    write("t.isu", "THEORY: t EXTENDS: ibis1 DROP: selectAsk")
    with pytest.raises(isu.Error, match="finds other rules"):
        simulate(Simulator(agent), agent, 20, workers=workers)
