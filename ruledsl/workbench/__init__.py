"""The workbench: a local web page that follows a rule file and labels its triples."""
