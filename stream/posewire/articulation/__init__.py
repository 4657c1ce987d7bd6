"""Each person's region to candidates for their joints, by pictorial structures."""
