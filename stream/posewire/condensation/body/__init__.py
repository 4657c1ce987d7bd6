"""A body in 3D for each person, and the model of walking that is its prior for walkers."""
