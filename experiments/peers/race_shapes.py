"""Races a time step of a pile of boxes or convex hulls against Project Chrono, on one thread.

signorini lets the pile settle. Both then go on from that state with the same step, friction and
envelope, and 40 sweeps: `pgs:order=colored` against PSOR with Bullet's collision detection. They
choose different points on a flat contact, so the ratio is given for a step and for a contact.

The two take turns, and the median ratio counts. Chrono is charged CPU time and signorini wall time,
so a busy machine favours Chrono.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from race_chrono import chrono
from settled import Pile


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shape", choices=["box", "hull"])
    parser.add_argument("--bodies", type=int, default=2000)
    parser.add_argument("--settle", type=int, default=500, help="steps before the race")
    parser.add_argument("--steps", type=int, default=20, help="timed steps in a round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if min(args.bodies, args.settle, args.steps, args.rounds) < 1:
        parser.error("the counts must be 1 or more")
    for_step, for_contact = [], []
    with tempfile.TemporaryDirectory() as folder:
        pile = Pile.settle(Path(folder), args.shape, args.bodies, args.seed, args.settle)
        for _ in range(args.rounds):
            theirs, their_contacts = chrono("pile", pile.checkpoint, args.steps)
            found = pile.go_on(args.steps)
            ours, contacts = found["median_step_seconds"], found["contacts"]
            if their_contacts == 0:
                raise SystemExit("the bodies have not landed: raise --settle")
            print(
                f"Chrono {theirs:.3g} ({their_contacts} contacts), "
                f"signorini {ours:.3g} ({contacts}) s a step",
                flush=True,
            )
            for_step.append(theirs / ours)
            for_contact.append(theirs / their_contacts / (ours / contacts))
    step, contact = statistics.median(for_step), statistics.median(for_contact)
    print(f"speed-up {step:.2f} for a step, {contact:.2f} for a contact")


if __name__ == "__main__":
    main()
