"""Ontology learning: placing a text's unknown terms in a class hierarchy (Hahn and Schnattinger 1997).

An ontology is loaded, the terms' mentions are found, and clue rules extract clues about them. Each clue is
read as the classes that it allows, and a selector picks each term's class. That repeats for a few cycles.
"""
