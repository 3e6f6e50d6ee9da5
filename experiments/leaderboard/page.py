"""The leaderboard's page. Every figure and name on it comes from the rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from standings import Row, Section, Standing, is_peer

DEFAULT = "auto"
LAWS = {"convex": "convex law", "coulomb": "Coulomb's law"}
# A smaller lead can be the noise of a single timing.
CLEAR_LEAD = 1.5
FAILURES = ["time-limit", "stalled", "diverged", "breakdown", "crashed", "not-applicable"]

INTRODUCTION = """\
# The leaderboard

Every solver and every [peer](../../docs/peers.md) on the {problems} problems of
[`suite:v1`](../../docs/suite.md), under both laws, from zero (cold) and from each problem's guess
(warm). A solve must reach a residual of {tolerance} within {limit:g} s of CPU time on one thread.
That limit is short: it tells which solver gets there first, and not what can be solved at all.

Below, *n* in *t* ms means *n* problems solved, with a
[shifted geometric mean](../../docs/report.md#the-statistics) of *t* in which a failure costs the
limit. So does a problem that a solver does not take: Siconos, for one, gets none with joints.
The best solver is the one that solves the most, and of those the fastest."""

METHOD = """\
## Method and data

{origins}

Each solve is timed once, and all solvers of one problem within minutes of each other. A virtual
machine's speed drifts, so take no meaning from a difference of a few tens of percent. A solver
that cannot be interrupted [may overrun the limit](../../docs/campaigns.md#how-a-solve-is-measured)
and still count. Peers are [not charged](../../docs/peers.md#how-a-peer-is-measured) for assembling
and scaling N, as our solvers are. The suite was made with this project's stepper, and `auto` was
tuned on scenes of the same kinds.

`rows.tar.xz` holds every row with its convergence curve. The first two commands draw the whole
report from it. The last two measure everything again and rewrite this page; give `--time-limit`
for a longer limit, and `--shard` to [share the work](../../docs/campaigns.md#clusters).

```sh
mkdir -p out/published && tar -xf results/leaderboard/rows.tar.xz -C out/published
signorini report out/published
signorini compare experiments/campaigns/leaderboard.toml
python3 experiments/leaderboard/publish.py out/leaderboard
```"""


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(headings), "|" + "---|" * len(headings), *map(line, rows)])


def title(section: Section) -> str:
    return f"{section.law}, {section.start}"


def power(residual: float) -> str:
    return f"{residual:.0e}".replace("e-0", "e-")


def milliseconds(seconds: float) -> str:
    return f"{float(f'{1e3 * seconds:.2g}'):g} ms"


def score(standing: Standing) -> str:
    return f"{standing.solved} in {milliseconds(standing.mean)}" if standing.solved else "none"


def named(standing: Standing) -> str:
    name = standing.solver.removeprefix("peer:")
    return f"`{name}`: {score(standing)}" if standing.solved else "none"


def outcome(row: Row) -> str:
    return milliseconds(row.seconds) if row.is_solved else f"{row.status} at {power(row.residual)}"


def overall(section: Section) -> list[object]:
    problems, others = section.problems, [it for it in section.ours if it != DEFAULT]
    return [
        f"[{title(section)}]({section.name}-summary.md)",
        score(section.standing(DEFAULT, problems)),
        named(section.best(others, problems)),
        named(section.best(section.peers, problems)),
        len(section.solved_by_any(section.peers)),
        len(section.solved_by_any(section.solvers)),
    ]


def by_family(cold: Section, warm: Section, families: dict[str, list[str]]) -> str:
    headings = ["Family", "Problems", "Best, cold", "`auto`, cold", "Best peer, cold", "Best, warm"]
    rows = (
        [
            f"`{family}`",
            len(problems),
            named(cold.best(cold.solvers, problems)),
            score(cold.standing(DEFAULT, problems)),
            named(cold.best(cold.peers, problems)),
            named(warm.best(warm.solvers, problems)),
        ]
        for family, problems in families.items()
    )
    return table(headings, rows)


def against_peers(section: Section) -> list[object]:
    """`auto` against whichever peer is the best on each problem."""
    pairs = [
        (section.rows[problem, DEFAULT], section.winner(section.peers, problem))
        for problem in section.solved_by_any(section.peers)
    ]
    ratios = [peer.seconds / own.seconds for own, peer in pairs if own.is_solved]
    lead = f"{geometric_mean(ratios):.1f}" if ratios else ""
    slower = sum(ratio < 1 for ratio in ratios)
    return [title(section), len(ratios), lead, slower, len(pairs) - len(ratios)]


def losses(section: Section, rivals: list[str], lead: float) -> Iterable[list[object]]:
    """Where one of the `rivals` solves what `auto` does not, or is `lead` times faster."""
    for problem in section.solved_by_any(rivals):
        own, rival = section.rows[problem, DEFAULT], section.winner(rivals, problem)
        if not own.is_solved or own.seconds > lead * rival.seconds:
            name = rival.solver.removeprefix("peer:")
            yield [f"`{problem}`", title(section), outcome(own), f"`{name}`: {outcome(rival)}"]


def unsolved(cold: Section, warm: Section) -> Iterable[list[object]]:
    for problem in cold.problems:
        rows = [section.winner(section.solvers, problem) for section in (cold, warm)]
        if not any(row.is_solved for row in rows):
            best = min(rows, key=lambda row: row.residual)
            yield [f"`{problem}`", cold.law, power(best.residual), f"`{best.solver}`"]


def listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(set(names))) or "none"


def failures(rows: list[Row]) -> str:
    def counts(who: str, own: list[Row]) -> list[object]:
        statuses = Counter(row.status for row in own)
        return [who, len(own), *(statuses[status] for status in ["converged", *FAILURES])]

    ours = counts("ours", [row for row in rows if not is_peer(row.solver)])
    peers = counts("peers", [row for row in rows if is_peer(row.solver)])
    crashes = [row for row in rows if row.status == "crashed"]
    too_large = [row.problem for row in crashes if "memory limit" in row.reason]
    others = [row.solver for row in crashes if "memory limit" not in row.reason]
    return table(["Solvers", "Rows", "converged", *FAILURES], [ours, peers]) + (
        f"\n\nOf the crashes, {len(too_large)} exceeded the memory limit, on {listed(too_large)}. "
        f"The other {len(others)} are of {listed(others)}, and their rows give the reasons."
    )


def write(
    rows: list[Row], sections: list[Section], families: dict[str, list[str]], tolerance: float
) -> str:
    """`sections` has each law's cold one and then its warm one."""
    laws, first = list(zip(sections[::2], sections[1::2], strict=True)), sections[0]
    origins = sorted({row.origin for row in rows if row.origin[0]})
    lost = ["Problem", "Law and start", "`auto`"]
    parts = [
        INTRODUCTION.format(
            problems=len(first.problems), tolerance=power(tolerance), limit=first.limit
        ),
        table(
            ["Law and start", "`auto`", "Our next best", "Best peer", "Any peer", "Any solver"],
            map(overall, sections),
        ),
        "The links lead to the standing of every solver. The performance profiles show `auto`, our "
        "two next best, and the best of each other library, cold.",
        " ".join(f"![Profiles, {name}]({law}-profiles.svg)" for law, name in LAWS.items()),
        "## Which solver for which family",
        *(f"### {LAWS[c.law].capitalize()}\n\n{by_family(c, w, families)}" for c, w in laws),
        "## Where we lose",
        "This sets `auto` against the fastest peer on each problem, chosen afterwards.",
        table(
            ["Law and start", "Both solve", "`auto`'s speed-up on those, geometric mean"]
            + ["The peer is faster on", "Only the peer solves"],
            map(against_peers, sections),
        ),
        f"From a cold start, a peer is over {CLEAR_LEAD:g} times faster than `auto` on these:",
        table([*lost, "Peer"], (it for c, _ in laws for it in losses(c, c.peers, CLEAR_LEAD))),
        "Another of our solvers solves these, where `auto` does not:",
        table([*lost, "Ours"], (it for s in sections for it in losses(s, s.ours, float("inf")))),
        "No solver solves these within the limit, cold or warm:",
        table(
            ["Problem", "Law", "Least residual", "By"],
            (it for cold, warm in laws for it in unsolved(cold, warm)),
        ),
        "## Every row",
        failures(rows),
        "Rows do not apply where a solver lacks the law or a cone, or needs facets. "
        "Each solver's time or residual on each problem is in "
        + ", ".join(f"[{it.name}-times.csv]({it.name}-times.csv)" for it in sections)
        + ".",
        METHOD.format(origins=" ".join(f"Commit {it[0]}, on {it[1]}." for it in origins)),
    ]
    return "\n\n".join(parts) + "\n"
