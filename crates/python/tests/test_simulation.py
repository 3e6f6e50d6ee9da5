"""Scenes."""

import gc
import json
import weakref
from pathlib import Path

import numpy as np
import pytest
import signorini as sg
from numpy.testing import assert_allclose, assert_array_equal


def test_a_sphere_falls():
    Path("s.csv").write_text("x,y,z,radius\n0,0,10,0.25\n")
    simulation = sg.Simulation("packing", from_=Path("s.csv"), width=8, step=0.01)
    assert_allclose(simulation.step(10)["time"], 0.01 * np.arange(1, 11))
    assert_allclose(simulation.bodies()["velocity"], [[0, 0, -0.981]])
    assert (simulation.steps, simulation.problem().rows) == (10, 0)


def test_a_generator_steps_a_scene_from_the_last_impulses():
    guesses = []

    def gradient(problem, guess):
        guesses.append(x := guess)
        while True:
            x = problem.project(x - (problem.multiply(x) + problem.d))
            yield x

    simulation = sg.Simulation("column", height=2, mass=10, solver=gradient, tol=1e-9, max_iter=999)
    assert simulation.step(3)["converged"].all()
    # The weights of one and of two spheres, times the step.
    assert_allclose(sorted(guesses[-1][::3]), [0.981, 1.962], rtol=1e-6)
    assert_allclose(simulation.bodies()["velocity"], 0, atol=1e-8)


def test_the_contacts_of_a_column_carry_its_weight():
    simulation = sg.Simulation("column", height=2, mass=10, solver="auto", tol=1e-10)
    assert simulation.contacts()["force"].shape == (0, 3)
    simulation.step(2)
    contacts = simulation.contacts()
    pressing = (contacts["force"] * contacts["normal"]).sum(axis=1)
    assert_allclose(sorted(pressing), [98.1, 196.2], rtol=1e-6)
    assert list(contacts["state"]) == ["stick"] * 2 and contacts["bodies"].shape == (2, 2)


def test_actuators_by_name_and_by_index():
    def slider(name, x, **more):
        body = {"name": name, "shape": {"type": "sphere", "radius": 0.1}, "position": [x, 0, 0]}
        joint = {"name": name, "type": "prismatic", "bodies": ["world", name], "axis": [0, 0, 1]}
        return body | {"mass": 2}, joint | more

    parts = slider("pushed", 0), slider("driven", 1, motor={"type": "constant", "value": 0})
    scene = dict(zip(["bodies", "joints"], zip(*parts, strict=True), strict=True))
    Path("hoists.json").write_text(json.dumps(scene))
    simulation = sg.Simulation("hoists.json", solver="auto", tol=1e-10)
    simulation.set_effort("pushed", 2 * (9.81 + 3))
    simulation.set_target(np.int64(1), 0.01)
    simulation.step(5)
    joints = simulation.joints()
    assert list(joints["name"]) == ["pushed", "driven"]
    assert_allclose(joints["rate"], [3 * simulation.time, 0], atol=1e-8)
    assert_allclose([joints["coordinate"][1], joints["effort"][1]], [0.01, 2 * 9.81], rtol=1e-6)
    for joint, target, cause in [
        ("pushed", 0, "no motor"),
        ("driven", np.nan, "finite"),
        *[(absent, 0, "there is no joint") for absent in ("lift", 2, -1, None)],
    ]:
        with pytest.raises(ValueError, match=cause):
            simulation.set_target(joint, target)


def test_a_run_that_is_far_from_solved_warns():
    simulation = sg.Simulation("column", solver=lambda problem: iter([0 * problem.d]))
    with pytest.warns(UserWarning, match="far from solved"):
        simulation.step(3)


def test_a_checkpoint_resumes_to_the_same_bits():
    simulation = sg.Simulation("packing", spheres=30, law="coulomb")
    simulation.step(3)
    simulation.save("saved.json")
    resumed = sg.Simulation.resume("saved.json")
    for each in simulation, resumed:
        each.step(3)
    assert_array_equal(resumed.bodies()["position"], simulation.bodies()["position"])
    assert resumed.problem().law == "coulomb"


def test_refusals():
    with pytest.raises(ValueError, match="did you mean spheres"):
        sg.Simulation("silo", sphere=5)
    with pytest.raises(sg.NotApplicable, match="lemke does not apply at step 1"):
        sg.Simulation("column", solver="lemke").step()
    simulation = sg.Simulation("column", solver=lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        simulation.step()
    assert simulation.steps == 0 and "column" in sg.scenes()


def test_a_resumed_simulation_has_its_contacts():
    simulation = sg.Simulation("column", height=2, mass=10, solver="auto", tol=1e-10)
    simulation.step(2)
    simulation.save("saved.json")
    contacts = sg.Simulation.resume("saved.json").contacts()
    assert_allclose(sorted(np.abs(contacts["force"][:, 2])), [98.1, 196.2], rtol=1e-6)


def test_save_replaces_only_its_own_run():
    def run(steps, **keys):
        simulation = sg.Simulation("column", **keys)
        simulation.step(steps)
        return simulation

    path, first = Path("saved.json"), run(1)
    for _ in range(2):
        first.step()
        first.save(path)
    saved = path.read_text()
    run(3).save(path)
    for other in run(3, height=2), run(1):
        with pytest.raises(ValueError, match=r"saved\.json: another run"):
            other.save(path)
    assert path.read_text() == saved

    resumed = sg.Simulation.resume(path)
    resumed.step()
    resumed.save(path)
    with pytest.raises(ValueError, match="another run"):
        first.save(path)
    path.write_text(saved + "\n")
    with pytest.raises(ValueError, match="has changed"):
        resumed.save(path)
    resumed.save(path, force=True)
    assert sg.Simulation.resume(path).steps == 4

    Path("s.csv").write_text("0,0,1,1\n")
    with pytest.raises(ValueError, match="would replace the input"):
        sg.Simulation("packing", from_="s.csv").save("s.csv", force=True)


def test_an_object_whose_method_is_the_solver_is_collected():
    class Study:
        def __init__(self):
            self.simulation = sg.Simulation("column", height=1, solver=self.solve)

        def solve(self, problem):
            yield problem.project(-problem.d / problem.diagonal())

    study = Study()
    gc.collect()
    assert study.simulation.step()["residual"][0] < 1e-12
    watched = weakref.ref(study)
    del study
    gc.collect()
    assert watched() is None


def test_a_solver_that_does_nothing_holds_nothing_up():
    def idle(problem):
        yield 0 * problem.d

    simulation = sg.Simulation("column", height=1, solver=idle, stabilization="none")
    assert not simulation.step(2)["correction"].any()
    assert_allclose(simulation.bodies()["velocity"], [[0, 0, -2 * 0.0981]])
    assert not simulation.contacts()["force"].any()
