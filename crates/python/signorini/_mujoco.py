"""The constraint problem of a MuJoCo step.

`experiments/peers/race_mujoco.py` runs this file by itself, so `factors` needs no native module.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._native import Problem

# The kinds of row whose force is only bounded from below.
_UNILATERAL = ("LIMIT_JOINT", "LIMIT_TENDON", "CONTACT_FRICTIONLESS", "CONTACT_PYRAMIDAL")
_INTEGRATORS = ("EULER", "RK4", "IMPLICIT", "IMPLICITFAST", "DISCRETE")


def from_mujoco(model: Any, data: Any, *, name: str | None = None) -> Problem:
    """The convex problem that the next `mj_step` will solve. `data` is left as it is.

    Its impulses are the time step times the `efc_force` of `mj_forward`, row for row, unless the
    model runs the no-slip solver afterwards. Elliptic and pyramidal cones both work: the edges of
    a pyramid are unilateral rows. A step that is no such problem, as with capstan friction, raises
    ValueError.
    """
    from ._native import Problem

    return Problem.factored(**factors(model, data), name=name)


def factors(model: Any, data: Any) -> dict[str, Any]:
    """That problem as the arguments of `Problem.factored`."""
    import copy

    import mujoco
    import numpy as np
    import scipy.sparse as sp

    if not (isinstance(model, mujoco.MjModel) and isinstance(data, mujoco.MjData)):
        raise ValueError("from_mujoco takes a mujoco.MjModel and its mujoco.MjData")
    if (data.qpos.size, data.M.size, len(data.xpos)) != (
        model.nq,
        model.M_colind.size,
        model.nbody,
    ):
        raise ValueError("the MjData belongs to another model")
    # After a step, the constraints in `data` are those of the state before it.
    data = copy.copy(data)
    mujoco.mj_forward(model, data)

    def sparse(values: Any, columns: Any, starts: Any, counts: Any) -> Any:
        """MuJoCo's compressed rows, which may have gaps between them."""
        pointers = np.concatenate([[0], np.cumsum(counts)])
        used = np.arange(pointers[-1]) + np.repeat(starts - pointers[:-1], counts)
        return sp.csr_array((values[used], columns[used], pointers), shape=(len(counts), model.nv))

    lower = sparse(data.M, model.M_colind, model.M_rowadr, model.M_rownnz)
    if mujoco.mj_isSparse(model) and data.nefc:
        jacobian = sparse(data.efc_J, data.efc_J_colind, data.efc_J_rowadr, data.efc_J_rownnz)
    else:
        jacobian = sp.csr_array(data.efc_J.reshape(data.nefc, model.nv))
    jacobian.eliminate_zeros()
    step = model.opt.timestep
    added_mass, added_force = _implicit_terms(mujoco.mjtIntegrator(model.opt.integrator).name, data)
    return {
        "M": lower + sp.triu(lower.T, 1) + sp.diags_array(added_mass, shape=lower.shape),
        "D": jacobian.T,
        "f": step * (data.qfrc_smooth + added_force),
        # MuJoCo's rows are accelerations, measured from a reference.
        "w": -step * data.efc_aref,
        "cones": _cones(mujoco.mjtConstraint, data, step),
        "compliance": data.efc_R,
    }


def _implicit_terms(integrator: str, data: Any) -> tuple[Any, Any]:
    """What springs and dampers add to the diagonal of M, and to the force, in a discrete step."""
    if integrator.removeprefix("mjINT_") not in _INTEGRATORS:
        raise ValueError(f"from_mujoco does not know the integrator {integrator}")
    if not getattr(data, "efm_active", 0):
        return 0 * data.qfrc_smooth, 0
    coupling = {
        "flexes": data.efm_active > 1 or data.nefmK or data.nefmdof or data.nefmcon,
        "tendons": data.nefmT,
        "actuators": data.nefmA,
        "fluid": data.efm_fluid.any(),
    }
    if any(coupling.values()):
        causes = " and ".join(cause for cause, present in coupling.items() if present)
        raise ValueError(
            f"MuJoCo adds the stiffness or damping of {causes} to this step's mass matrix, which "
            'from_mujoco cannot pose; use integrator="Euler"'
        )
    return data.efm_diag, data.efm_c + data.efm_ca


def _cones(kinds: Any, data: Any, step: float) -> list[dict[str, Any]]:
    cones: list[dict[str, Any]] = []
    names = {int(kind): name.removeprefix("mjCNSTR_") for name, kind in kinds.__members__.items()}
    row = 0
    while row < data.nefc:
        kind, rows = names.get(int(data.efc_type[row])), 1
        if kind == "CONTACT_ELLIPTIC":
            contact = data.contact[data.efc_id[row]]
            rows = contact.dim
            mu = contact.friction[: rows - 1]
            is_round = rows == 3 and mu[0] == mu[1]
            cone = {"type": "friction", "mu": mu[0]} if is_round else {"type": "elliptic", "mu": mu}
        elif kind in ("FRICTION_DOF", "FRICTION_TENDON"):
            most = step * data.efc_frictionloss[row]
            cone = {"type": "box", "lower": -most, "upper": most}
        elif kind == "EQUALITY":
            cone = {"type": "bilateral"}
        elif kind in _UNILATERAL:
            cone = {"type": "unilateral"}
        else:
            raise ValueError(f"row {row} is MuJoCo's {kind}, for which there is no cone")
        cones.append(cone)
        row += rows
    return cones
