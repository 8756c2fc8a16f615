"""Estimates for the positions that are too large to count. `sampler` explains how the parts fit."""
