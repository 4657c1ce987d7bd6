"""The web viewer: one page, and the server that feeds it."""
