"""Settings: their defaults, their limits, and the files and options that change them."""

from pipeline.config.controls import Controls
from pipeline.config.loading import PRESETS, assigned, changed, load_settings, validated
from pipeline.config.reading import Reading
from pipeline.config.settings import PhoneSettings, Settings

__all__ = [
    "PRESETS",
    "Controls",
    "PhoneSettings",
    "Reading",
    "Settings",
    "assigned",
    "changed",
    "load_settings",
    "validated",
]
