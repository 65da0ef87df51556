from dataclasses import replace


def carrying(voice, **changes):
    """The same voice, but for what it keeps of its input."""
    model = replace(voice.model, carrying=replace(voice.model.carrying, **changes))
    return replace(voice, model=model)
