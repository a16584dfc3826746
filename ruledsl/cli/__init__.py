"""The command line. It only calls the library and presents the results."""
