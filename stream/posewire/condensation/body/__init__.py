"""Pose as regression in a latent space: Gaussian processes, and the model of walking."""
