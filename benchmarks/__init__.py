"""Timings of hmmvc, alone and beside its peers. `make bench OPTIONS=--help` lists the sections."""
