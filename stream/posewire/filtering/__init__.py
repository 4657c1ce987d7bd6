"""Condensation: a general particle filter, and the pose filter that runs on it."""

from posewire.filtering.particles import ParticleFilter

__all__ = ["ParticleFilter"]
