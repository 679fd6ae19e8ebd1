"""Facts about Claude Code, each stated once."""

# The release of Claude Code that these facts were measured on.
MEASURED_VERSION = "2.1.358"
