"""Calibration, camera poses and the ground."""
