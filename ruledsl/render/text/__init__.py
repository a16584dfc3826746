"""Results as text for people. The command line and the report both use it."""
