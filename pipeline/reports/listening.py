"""The catalogue of a page's utterances, and the files from which it loads any one of them.

The sound is copied, because a page opened from disk can analyse no file outside itself. So the
report also plays every format, survives a move, and tells nothing of where the recordings lie.
"""

import itertools
from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping, MutableMapping, Sequence
from typing import Any, NamedTuple, cast

from pipeline.corpus.records import Corpus, Utterance
from pipeline.parallel import parallel_map
from pipeline.phones.records import Alignment, Speaker
from pipeline.reports.formats import bundle_bytes, bundle_name
from pipeline.reports.summary import Summary, UtteranceRow
from pipeline.reports.textgrids import textgrid_names
from pipeline.reports.viewer import View, silent_views, with_sound

BUNDLE_S = 60  # of sound in a file
BATCH_BUNDLES = 32
INLINE_S = 20  # of the worst speech is in the page too, for one that is sent on its own
# What became of an utterance, the worst first, with the colour that says so.
STANDINGS = {
    "dropped": "poor",
    "unaligned": "poor",
    "flagged": "poor",
    "partly used": "fair",
    "aligned": "good",
    "untranscribed": "",
    "not needed": "",
}


class Part(NamedTuple):
    key: str
    bundle: str
    utterance: Utterance
    view: View


class Bundles(Mapping[str, bytes]):
    """Files that are made a batch at a time as they are read, so that memory holds only a few."""

    def __init__(self, parts: dict[str, list[Part]]) -> None:
        self._parts, self._names = parts, list(parts)
        self._batch: dict[str, bytes] = {}

    def __getitem__(self, name: str) -> bytes:
        if name not in self._batch and name in self._parts:
            names = self._names[self._names.index(name) :][:BATCH_BUNDLES]
            contents = parallel_map(_bundle, [self._parts[each] for each in names])
            self._batch = dict(zip(names, contents, strict=True))
        return self._batch[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Listening:
    def __init__(self) -> None:
        self._bundles: dict[str, list[Part]] = {}
        self._rows: list[dict[str, Any]] = []
        self._parts: dict[str, Part] = {}

    def add(
        self,
        speaker: Speaker,
        summary: Summary,
        written: Collection[str],
        who: str = "",
        units: Sequence[Alignment] = (),
    ) -> None:
        """`written` has the names of the speaker's TextGrids, within the folder `who`."""
        folder, corpus = who and f"{who}/", speaker.corpus
        parts = _parts(speaker, folder, units)
        self._bundles |= {folder + name: [] for name in bundle_names(corpus)}
        for part in itertools.chain(*parts.values()):
            self._bundles[part.bundle].append(part)
            self._parts[part.key] = part

        grids = {path: name for path, name in textgrid_names(corpus).items() if name in written}
        for row in summary.rows:
            entry = _entry(row, summary) | {"who": who, "parts": []}
            if row.status != "dropped":
                own, path = parts[row.name], parts[row.name][0].utterance.path
                is_inside = corpus.root in path.parents
                entry["file"] = path.relative_to(corpus.root).as_posix() if is_inside else path.name
                entry["textgrid"] = folder + grids[path] if path in grids else None
                entry["parts"] = [_part_entry(part, with_words=len(own) > 1) for part in own]
            self._rows.append(entry)

    def beside(self, files: dict[str, bytes]) -> MutableMapping[str, bytes]:
        """The files of sound, and then these."""
        return ChainMap(files, cast(dict[str, bytes], Bundles(self._bundles)))  # only read

    def page_data(self) -> dict[str, object]:
        ranks = {standing: rank for rank, standing in enumerate(STANDINGS)}
        rows = sorted(self._rows, key=lambda row: (ranks[row["standing"]], -(row["badness"] or 0)))
        inline: dict[str, View] = {}
        seconds = 0.0
        for row in (row for row in rows if row["parts"]):
            part = self._parts[_first_shown(row)]
            seconds += part.view["duration_s"]
            if inline and seconds > INLINE_S:
                break
            inline[part.key] = with_sound(part.view, part.utterance)
        return {"rows": rows, "inline": inline}


def bundle_names(corpus: Corpus) -> list[str]:
    total_s = sum(utterance.duration_s for utterance in corpus.utterances)
    return list(map(bundle_name, range(int(total_s // BUNDLE_S) + 1)))


def _parts(speaker: Speaker, folder: str, units: Sequence[Alignment]) -> dict[str, list[Part]]:
    parts, elapsed_s = {}, 0.0
    for index, utterance in enumerate(speaker.corpus.utterances):
        views = silent_views(speaker, index, units[index] if units else None)
        offset_s = elapsed_s - views[0]["start_s"]  # from the time in a file to that in the corpus
        parts[utterance.name] = [
            Part(
                f"{folder}{utterance.name}@{number}",
                folder + bundle_name(int((offset_s + view["start_s"]) // BUNDLE_S)),
                utterance,
                view,
            )
            for number, view in enumerate(views)
        ]
        elapsed_s += utterance.duration_s
    return parts


def _bundle(parts: list[Part]) -> bytes:
    return bundle_bytes({part.key: with_sound(part.view, part.utterance) for part in parts})


def _standing(row: UtteranceRow) -> str:
    if row.status == "dropped":
        return "dropped" if row.unusable else "not needed"
    if row.status == "unaligned":
        return "unaligned"
    return "flagged" if row.flagged else "partly used" if row.excluded_s else row.status


def _entry(row: UtteranceRow, summary: Summary) -> dict[str, Any]:
    shown = "name problems duration_s badness fit posterior snr_db clipped_percent excluded_s text"
    return {name: getattr(row, name) for name in shown.split()} | {
        "standing": _standing(row),
        "tone": STANDINGS[_standing(row)],
        "doubts": [
            doubt.stretch._asdict() | {"word": doubt.word, "phones": doubt.phones}
            for doubt in summary.doubts.get(row.name, ())
        ],
    }


def _part_entry(part: Part, with_words: bool) -> dict[str, Any]:
    entry = {"key": part.key, "bundle": part.bundle, "start_s": part.view["start_s"]}
    if with_words:
        tiers = (tier["labels"] for tier in part.view["tiers"] if tier["name"] == "words")
        entry["words"] = " ".join(filter(None, next(tiers, ())))
    return entry


def _first_shown(row: dict[str, Any]) -> str:
    """The part with the first stretch that is kept out, as in the page's script."""
    at_s = row["doubts"][0]["start_s"] if row["doubts"] else 0
    return [row["parts"][0], *(part for part in row["parts"] if part["start_s"] <= at_s)][-1]["key"]
