"""From a command line to checked settings and cells."""
