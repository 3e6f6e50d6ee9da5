"""Problems from arrays and files."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import signorini as sg
from numpy.testing import assert_allclose, assert_array_equal

CONTACT = [{"type": "friction", "mu": 0.5}]
# It is not symmetric, so a transposed reading shows.
N = np.array([[4.0, 1, 0], [2, 3, 0], [0, -1, 5]])
D = np.array([-1.0, 4, 3])


def test_every_kind_of_matrix():
    formats = "csr", "csc", "coo", "bsr", "lil", "dok", "dia"
    kinds = [kind(N).asformat(name) for kind in (sp.csr_array, sp.csr_matrix) for name in formats]
    kinds += [N.astype(kind) for kind in ("f4", "i1", ">f8", "longdouble")]
    kinds += [N.tolist(), np.asfortranarray(N), np.kron(N, np.ones((2, 2)))[::2, ::2]]
    # Out of order, with a repeat, and with integer values.
    kinds += [sp.csr_array(([1, 3, 1, 3, 2, 5, -1], [1, 0, 0, 1, 0, 2, 1], [0, 3, 5, 7]))]
    for matrix in kinds:
        assert_array_equal(sg.Problem(matrix, D, CONTACT).assemble().toarray(), N)


def test_every_kind_of_vector():
    for d in D.tolist(), D[:, None], D.astype(">f8"), D.astype(int), D[::-1].copy()[::-1]:
        assert_array_equal(sg.Problem(N, d, CONTACT).d, D)


def test_a_problem_never_changes():
    d = D.copy()
    problem = sg.Problem(N, d, CONTACT)
    d[0] = 9
    with pytest.raises(ValueError, match="read-only"):
        problem.d[0] = 9
    assert_array_equal(problem.d, D)


def test_the_three_forms_of_a_ball_on_the_floor():
    jacobian = np.zeros((6, 4))
    jacobian[[2, 0, 4, 1, 3, 5], [0, 1, 1, 2, 2, 3]] = 1, 1, -1, 1, 1, 1
    mass, d = np.diag([2, 2, 2, 0.8, 0.8, 0.8]), [-1, 0.5, 0, 1]
    common = {"cones": [*CONTACT, {"type": "bilateral"}], "compliance": [0.25, 0, 0, 0]}
    rigid = sg.Problem.rigid(
        masses=[2],
        inertias=[0.8 * np.eye(3)],
        bodies=[[-1, 0]],
        normals=[[0, 0, 1]],
        tangents=[[1, 0, 0]],
        arms=[[[0, 0, 0], [0, 0, -1]]],
        row_bodies=[[-1, 0]],
        row_jacobians=[[np.zeros(6), np.eye(6)[5]]],
        d=d,
        **common,
    )
    factored = sg.Problem.factored(sp.csc_array(mass), jacobian, np.zeros(6), d, **common)
    assembled = sg.Problem(np.diag([0.5, 1.75, 1.75, 1.25]), d, **common)
    for problem in rigid, factored, assembled:
        assert_allclose(problem.multiply(np.ones(4)), [0.75, 1.75, 1.75, 1.25])
        assert_allclose(problem.diagonal(), [0.75, 1.75, 1.75, 1.25])
    assert_allclose(rigid.factors()[1].toarray(), jacobian)
    assert assembled.factors() is None


def test_one_triangle_of_the_mass_matrix_is_completed():
    with pytest.warns(UserWarning, match="lower triangle"):
        half = sg.Problem.factored(
            [[2, 0], [1, 2]], [[1], [1]], [3, 0], [0], [{"type": "unilateral"}]
        )
    # (1, 1) is an eigenvector of the whole M, with eigenvalue 3.
    assert_allclose([half.diagonal(), half.d], [[2 / 3], [1]])


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_an_n_that_does_not_fit_is_an_error():
    program = """
import resource, numpy as np, signorini as sg
rows = 24_000
cones = [{"type": "unilateral"}] * rows
problem = sg.Problem.factored([[1]], np.ones((1, rows)), [0], np.ones(rows), cones)
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
problem.assemble()
"""
    ended = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=False
    )
    assert ended.returncode == 1
    assert "ValueError: assembling N would take" in ended.stderr


def test_projection_and_shift(sliding):
    assert_allclose(sliding.project(-sliding.d), [2.8, -1.12, -0.84])
    assert_allclose(sliding.shifted(sliding.d), [-1, 4, 3])
    assert_allclose(sliding.with_law("coulomb").shifted(sliding.d), [1.5, 4, 3])


def test_cones_come_back_as_the_file_has_them():
    cones = [
        {"type": "rolling", "mu": np.float32(0.5), "mu_rolling": 0.1, "dim": np.int64(3)},
        {"type": "elliptic", "mu": np.array([0.8, 0.2])},
        {"type": "box", "lower": -np.inf, "upper": 2},
    ]
    assert sg.Problem(np.eye(7), np.ones(7), cones).cones == [
        {"type": "rolling", "mu": 0.5, "mu_rolling": 0.1, "dim": 3},
        {"type": "elliptic", "mu": [0.8, 0.2]},
        {"type": "box", "upper": 2},
    ]


def test_no_contacts():
    for matrix in [], np.zeros((0, 0)), sp.csr_array((0, 0)):
        assert sg.solve(sg.Problem(matrix, [], [])).impulses.shape == (0,)


def damaged(field, value):
    matrix = sp.csr_array(N)
    getattr(matrix, field)[1] = value
    return matrix


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"N": N[:2]}, "N is 2 by 3"),
        ({"N": D}, "N must be a matrix"),
        ({"N": None}, "N must be an array of real numbers"),
        ({"N": N * 1j}, "complex"),
        ({"N": sp.csr_array(N * 1j)}, "complex"),
        ({"N": [[1, 2], [3]]}, "N is not an array"),
        ({"N": N * np.nan}, "not finite"),
        ({"N": sp.coo_array((10**12, 10**12))}, "must be 3 by 3"),
        ({"N": damaged("indices", 99)}, "out of range"),
        ({"N": damaged("indices", -1)}, "out of range"),
        ({"N": damaged("indptr", 10**9)}, "not a valid sparse matrix"),
        ({"d": N}, "d must be a vector"),
        ({"d": ["1", "2", "3"]}, "real numbers"),
        ({"d": [1, np.inf, 3]}, r"d\[1\] is inf"),
        ({"cones": CONTACT * 2}, "the cones have 6 rows"),
        ({"cones": CONTACT[0]}, "must be a list"),
        ({"cones": [{"type": "fricton", "mu": 1}]}, 'cone 0: .*did you mean "friction"'),
        ({"cones": [{"type": "friction", "mu": -1}]}, "cone 0: mu is -1"),
        ({"cones": [{"type": "friction", "mu": np.nan}]}, "cone 0: NaN"),
        ({"cones": [{"type": "friction", "mu": [[1]]}]}, "cone 0"),
        ({"law": "tresca"}, "tresca"),
        ({"facets": -1}, "facets"),
        ({"compliance": [0, -1, 0]}, "row 1"),
    ],
)
def test_bad_input(change, cause):
    with pytest.raises(ValueError, match=cause):
        sg.Problem(**{"N": N, "d": D, "cones": CONTACT} | change)


@pytest.mark.parametrize("form", ["assembled", "factored", "rigid"])
def test_planted_problems_survive_files_and_pickles(form):
    planted = sg.planted(4, rolling=2, boxes=2, compliance=True, law="coulomb", form=form, seed=3)
    planted.problem.write("p.json")
    for problem in sg.read(Path("p.json")), pickle.loads(pickle.dumps(planted.problem)):
        assert (problem.form, problem.law, len(problem.cones)) == (form, "coulomb", 8)
        assert sg.check(problem, planted.impulses).residual < 1e-12


def test_files(sliding):
    assert "coulomb" in sliding.write("p.hdf5")[0]
    sliding.write("p.mtx")
    assert [sg.read(name).law for name in ("p.hdf5", "p.mtx")] == ["convex", "convex"]
    Path("mine.json").write_text("{}")
    with pytest.raises(ValueError, match="mine.json: it is in the way"):
        sliding.write("mine.json")
    sliding.write("mine.json", force=True)
    sliding.write("mine.json")
    Path("mine.json").write_text(Path("mine.json").read_text().replace("0.5", "0.6"))
    with pytest.raises(ValueError, match="mine.json: it has changed"):
        sliding.write("mine.json")
    with pytest.raises(ValueError, match="absent.json"):
        sg.read("absent.json")
