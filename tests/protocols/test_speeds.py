"""Slip is not a change of speed."""

from itertools import product

import pytest

from rigbench import AuditError, Catalogue, Channel, Draw, Grant, Promise, Protocol, Run, Setting, Skip, Task
from rigbench.registry.registry import Registry
from rigbench.tasks.audit import audit
from rigbench.tasks.drawing import draw_tasks

REGISTRY = Registry()


def rig(speeds, loads=False):
    runs = [
        Run(f"{label}{speed}", label, (), (), {"speed_rpm": speed, "load": speed * loads}, 1000.0, 40_000)
        for label, speed in product("ab", speeds)
    ]
    return Catalogue(tuple(runs), (Channel("x"),))


def drawn(protocol, speeds, dev=False, **options):
    return draw_tasks(rig(speeds, **options), REGISTRY.build(Protocol, protocol), Draw((1,), 1), dev=dev)[1]


def speeds_of(grants):
    return {int(grant.run[1:]) for grant in grants}


@pytest.mark.parametrize("speeds", [(1730, 1783, 1784), (1797, 1772, 1750, 1730)])
def test_one_nominal_speed_fits_no_split_by_speed(speeds):
    with pytest.raises(Skip, match=r"which is a motor's slip\.$"):
        drawn("cross-speed", speeds)
    with pytest.raises(Skip, match="use cross-load"):
        drawn("cross-speed", speeds, loads=True)
    with pytest.raises(Skip, match="single speed_rpm"):
        drawn("group-disjoint:by=speed_rpm", speeds)


def test_steps_of_a_tenth_stay_distinct():
    steps = {1800, 2100, 2400, 2700, 3000}
    tasks = drawn("cross-speed", steps)[0].tasks
    assert [(speeds_of(t.support), speeds_of(t.query)) for t in tasks] == [({s}, steps - {s}) for s in sorted(steps)]


@pytest.mark.parametrize("speeds", [range(1000, 2001, 10), (1700, 1783, 1784, 1790, 2400)])
@pytest.mark.parametrize(
    "protocol", ["cross-speed:shots=all", "cross-speed:shots=all,source=rest", "group-disjoint:by=speed_rpm"]
)
def test_finely_stepped_speeds_leave_a_gap_between_training_and_query(protocol, speeds):
    tasks = drawn(protocol, speeds)[0].tasks
    assert set().union(*(speeds_of(task.query) for task in tasks)) == set(speeds)
    for task in tasks:
        assert all(min(pair) / max(pair) < 0.95 for pair in product(speeds_of(task.support), speeds_of(task.query)))


def test_a_speed_is_chosen_by_its_nominal_value():
    (task,) = drawn("cross-speed:source=1800,shots=all", (1175, 1190, 1750, 1790))[0].tasks
    assert (speeds_of(task.support), speeds_of(task.query)) == ({1750, 1790}, {1175, 1190})


def test_development_tasks_hold_out_a_nominal_speed():
    (setting,) = drawn("cross-speed:source=rest,target=3000,shots=all", (1175, 1190, 1750, 1790, 3000), dev=True)
    (task,) = setting.tasks
    assert sorted([speeds_of(task.support), speeds_of(task.query)], key=min) == [{1175, 1190}, {1750, 1790}]


@pytest.mark.parametrize("role", ["support", "validation"])
@pytest.mark.parametrize(("trained", "tested"), [(1783, 1784), (1797, 1730)])
def test_the_audit_takes_speeds_within_slip_for_one(role, trained, tested):
    roles = {"support": (Grant("a900"),), "query": (Grant(f"a{tested}"),), role: (Grant(f"a{trained}"),)}
    setting = Setting("all", (Task(seed=0, **roles),), Promise(apart=("run", "speed_rpm")))
    with pytest.raises(AuditError, match=f"speed_rpm {tested} is in both training and query, to within"):
        audit("it", setting, rig((900, trained, tested)))
