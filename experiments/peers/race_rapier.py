"""Races a time step of a pile of spheres or boxes against Rapier, on one thread.

signorini lets the pile settle. Both then go on from that state in f64 with the same step, friction
and envelope, 40 sweeps, and contacts found anew in each step. Rapier is built for this processor,
has Coulomb friction at every point, and lets no body sleep. The two choose different points on a
flat contact, so the ratio is given for a step and for a contact.

They take turns, both are charged CPU time, and the median ratio counts.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from settled import Pile

PEERS = Path(os.environ.get("SIGNORINI_PEERS", Path.home() / ".cache/signorini-peers"))
RAPIER = PEERS / "rapier-step/release/rapier-step"
BODIES = {"sphere": 10_000, "box": 2_000}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shape", choices=list(BODIES))
    parser.add_argument("--bodies", type=int, help="by default 10,000 spheres or 2,000 boxes")
    parser.add_argument("--settle", type=int, help="steps before the race; by default 20 or 500")
    parser.add_argument("--steps", type=int, default=20, help="timed steps in a round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if any(n is not None and n < 1 for n in (args.bodies, args.settle, args.steps, args.rounds)):
        parser.error("the counts must be 1 or more")
    if not RAPIER.is_file():
        raise SystemExit(f"{RAPIER} does not exist: run experiments/peers/setup rapier")
    for_step, for_contact = [], []
    with tempfile.TemporaryDirectory() as folder:
        bodies = args.bodies or BODIES[args.shape]
        pile = Pile.settle(Path(folder), args.shape, bodies, args.seed, args.settle)
        for _ in range(args.rounds):
            words = subprocess.check_output([RAPIER, pile.checkpoint, str(args.steps)]).split()
            theirs, their_contacts = float(words[0]), int(words[1])
            found = pile.go_on(args.steps)
            ours, contacts = found["median_step_cpu_seconds"], found["contacts"]
            print(
                f"Rapier {theirs:.3g} ({their_contacts} contacts), "
                f"signorini {ours:.3g} ({contacts}) s a step",
                flush=True,
            )
            for_step.append(theirs / ours)
            for_contact.append(theirs / ours * contacts / max(their_contacts, 1))
    step, contact = statistics.median(for_step), statistics.median(for_contact)
    print(f"speed-up {step:.2f} for a step, {contact:.2f} for a contact")


if __name__ == "__main__":
    main()
