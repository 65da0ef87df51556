"""Which of a recording's timed files speak for it: its TextGrid, and then its label files."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.config import Reading
from pipeline.corpus.marks import Marks, marks_of
from pipeline.corpus.records import Grid, Tier
from pipeline.corpus.tiers import chosen_names, has_name
from pipeline.errors import InputError


@dataclass
class TimedFiles:
    """Those of one recording."""

    textgrid: Grid | None = None
    labels: dict[str, Grid] = field(default_factory=dict)  # a tier each, by its kind

    def add_labels(self, tier: Tier, origin: Path, recording: Path) -> None:
        if tier.name not in self.labels or origin.parent == recording.parent:
            self.labels[tier.name] = Grid(origin, (tier,))

    def choose(self, text: str | None, reading: Reading) -> tuple[Grid, dict[str | None, Marks]]:
        """The grid that is given back, and each speaker's marks in it."""
        grid = self.textgrid
        marks = marks_of(grid, text, reading) if grid else {}
        if grid and (marks or not self.labels):
            return grid, marks
        tiers = {"words": Tier("words"), "phones": Tier("phones")} if not grid else {}
        tiers |= {kind: labels.tiers[0] for kind, labels in self.labels.items()}
        origin = next(iter(self.labels.values())).origin
        grid = grid or Grid(origin, ())
        grid = dataclasses.replace(grid, origin=origin, tiers=(*grid.tiers, *tiers.values()))
        return grid, marks_of(grid, text, reading)


def check_chosen_tiers(root: Path, grids: Iterable[Grid], reading: Reading) -> None:
    """Refuse the name of a tier that no TextGrid has."""
    tiers = [tier for grid in grids for tier in grid.tiers if tier.points is None]
    for kind, name in chosen_names(reading).items():
        if not any(has_name(tier, name) for tier in tiers):
            names = ", ".join(list(dict.fromkeys(f"'{tier.name}'" for tier in tiers))[:12])
            remedy = f"give one of {names}" if tiers else "leave it out, as there are no TextGrids"
            raise InputError(
                f"{root}: no interval tier is named '{name}'; for --{kind[:-1]}-tier, {remedy}"
            )
