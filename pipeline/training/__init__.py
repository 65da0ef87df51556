"""Corpora become a voice: matching, clustering and calibration."""

from pipeline.training.workflow import Training, load_speaker, run_training, train

__all__ = ["Training", "load_speaker", "run_training", "train"]
