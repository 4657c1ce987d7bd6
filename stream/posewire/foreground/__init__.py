"""Camera motion, the probability that each pixel is foreground, and proposals of people."""
