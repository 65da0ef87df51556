"""Who speaks, as a transcript says at the start of a line. Nobody says that aloud."""

import re

_NAME = r"[^\W\d_][\w.'-]*(?: [\w.'-]+){0,2}"
_LABEL = re.compile(rf"\s*(?:>>\s*)?({_NAME})\s*(?:\([^()]*\))?:(?:\s+|$)")


def split_label(line: str) -> tuple[str | None, str]:
    """A line alone shows only a label in capitals for what it is."""
    label = _LABEL.match(line)
    if label and label[1].isupper() and not line[label.end() :].isupper():
        return label[1], line[label.end() :]
    return None, line


def without_labels(text: str) -> tuple[str, set[str]]:
    """The text, and its speakers. Any name that starts two lines, or all of several, is a label."""
    lines = [line for line in text.split("\n") if line.strip()]
    labels = [_LABEL.match(line) for line in lines]
    names = [label[1] for label in labels if label and label[1][0].isupper()]
    if len(names) > len(set(names)) or len(names) == len(lines) > 1:
        split = [
            (label[1], line[label.end() :]) if label and label[1] in names else (None, line)
            for label, line in zip(labels, lines, strict=True)
        ]
    else:
        split = list(map(split_label, lines))
    return "\n".join(line for _, line in split), {name for name, _ in split if name}
