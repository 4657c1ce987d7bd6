"""The command line, the supervisor and the launch files."""
