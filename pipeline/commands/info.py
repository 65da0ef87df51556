"""hmmvc info"""

import json
from pathlib import Path

from pipeline.info import describe, facts_of


def run(path: Path, as_json: bool) -> None:
    facts = facts_of(path)
    print(json.dumps(facts, indent=2) if as_json else describe(facts))
