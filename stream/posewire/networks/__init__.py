"""Running the two learned models: the part network and the person detector."""
