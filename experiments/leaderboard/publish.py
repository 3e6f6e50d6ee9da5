"""Publishes a finished run of experiments/campaigns/leaderboard.toml.

The whole report is too large to keep in the repository. So this writes one page, the tables that it
links to, and the saved rows as an archive. The command is $SIGNORINI, or else `signorini`.
"""

import argparse
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import page
import standings
from standings import Section

PUBLISHED = Path(__file__).resolve().parents[2] / "results/leaderboard"
LIBRARIES = ["scs", "qoco", "pinocchio", "siconos"]


def signorini(*arguments: object) -> str:
    command = [os.environ.get("SIGNORINI", "signorini"), *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def profiled(section: Section) -> list[str]:
    """`auto`, our two next best, and the best of each library that solves anything."""
    chosen = [page.DEFAULT]
    for _ in range(2):
        others = [solver for solver in section.ours if solver not in chosen]
        chosen.append(section.best(others, section.problems).solver)
    for library in LIBRARIES:
        own = [solver for solver in section.peers if solver.startswith(f"peer:{library}")]
        best = section.best(own, section.problems)
        # A peer of another law still takes the few problems without friction.
        if 10 * best.solved >= len(section.problems):
            chosen.append(best.solver)
    return chosen


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


def publish(campaign: Path, out: Path, scratch: Path) -> None:
    saved = sorted(it for name in ("plan*.json", "rows*.jsonl") for it in campaign.glob(name))
    if not saved:
        raise SystemExit(f"{campaign} holds no campaign")
    protocol = json.loads(saved[0].read_bytes())["protocol"]
    signorini("report", campaign, "--out", scratch / "all")
    rows, limit = standings.read(scratch / "all/results.csv"), protocol["limits"]["seconds"]
    sections = [Section(rows, law, start, limit) for law in page.LAWS for start in ("cold", "warm")]
    families: dict[str, list[str]] = {}
    for member in json.loads(signorini("suite", "--json")):
        if member["name"] in sections[0].problems:
            families.setdefault(member["family"], []).append(member["name"])

    out.mkdir(parents=True, exist_ok=True)
    for section in sections:
        for table in ("summary.md", "times.csv"):
            shutil.copy(scratch / f"all/tables/{section.name}-{table}", out)
    for cold in sections[::2]:
        chosen = [word for solver in profiled(cold) for word in ("--solver", solver)]
        signorini("report", campaign, *chosen, "--out", scratch / cold.law)
        shutil.copy(scratch / cold.law / f"plots/{cold.law}-profiles.svg", out)
    with tarfile.open(out / "rows.tar.xz", "w:xz") as archive:
        for file in saved:
            archive.add(file, file.name, filter=anonymous)
    text = page.write(rows, sections, families, min(protocol["tolerances"]))
    (out / "README.md").write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaign", type=Path, help="the folder that `compare` wrote")
    parser.add_argument("--out", type=Path, default=PUBLISHED, help="its files there are replaced")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        publish(args.campaign, args.out, Path(scratch))


if __name__ == "__main__":
    main()
