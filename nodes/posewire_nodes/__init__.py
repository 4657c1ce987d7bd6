"""One thin process for each stage, and for each output. The algorithms are in `posewire`."""
