"""Typed messages between processes, over ZeroMQ."""
