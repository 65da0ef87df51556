"""Writing a report to its folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pipeline.outputs import OutputFolder
from pipeline.parallel import with_progress
from pipeline.reports.formats import BUNDLE_FOLDER


def write_report(
    output: OutputFolder, files: Mapping[str, bytes], recipe: str, inputs: Iterable[Path]
) -> None:
    """An earlier report's sound is removed, or it would be shared unawares with this one."""
    output.check(dict.fromkeys(files, recipe), inputs)
    for name, content in with_progress(files.items(), "Writing the report", len(files)):
        with output.writing(name, recipe) as temporary:
            temporary.write_bytes(content)
    earlier = {output.path / name for name in output.names() if name not in files}
    if sound := {path for path in earlier if path.match(f"{BUNDLE_FOLDER}/*.js")}:
        for path in sound & output.own_files():
            path.unlink()
