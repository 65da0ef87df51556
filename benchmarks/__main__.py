"""Time hmmvc as whole processes, and print Markdown tables. Run it on an idle machine."""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import peers, timings
from benchmarks.measuring import ROOT, Bench

SECTIONS = {
    section.__name__: section
    for section in (
        *(peers.sprocket, peers.pocketsphinx),
        *(timings.startup, timings.interfaces, timings.inputs, timings.live),
        *(timings.scale, timings.large, timings.video, timings.long),
        peers.hmmlearn,  # last, as a missed goal ends the run
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="\n".join(f"{name:14}{section.__doc__}" for name, section in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help="those below; by default all")
    add("--reuse", action="store_true", help="take the peers' saved figures where there are any")
    add("--corpora", type=Path, default=ROOT.parent / "shared" / "corpora", metavar="DIR")
    add("--large", type=Path, metavar="DIR", help="100 minutes of one speaker, with transcripts")
    add("--large-language", default="ru", metavar="CODE")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(unknown)}; choose from {', '.join(SECTIONS)}")
    if not (options.corpora / "arctic").is_dir():
        parser.error(f"{options.corpora} does not hold the speech corpora; give --corpora")

    sys.stdout.reconfigure(line_buffering=True)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory(prefix="hmmvc-bench-") as scratch:
        corpora, large = options.corpora.resolve(), options.large and options.large.resolve()
        bench = Bench(corpora, Path(scratch), large, options.large_language, options.reuse)
        for name in options.sections or SECTIONS:
            SECTIONS[name](bench)


if __name__ == "__main__":
    main()
