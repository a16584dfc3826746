"""The sizes past which input is refused. Each is far above real use."""

RULE_FILE_BYTES = 1_000_000
SYNTAX_ERRORS = 100
NESTING = 20
STEPS_PER_RULE = 200
REPEAT_COUNT = 100
REGEXES = 2_000
PATTERN_FILE_BYTES = 10_000_000  # of spaCy patterns to import
FUZZY_CHARACTERS = 50_000  # of the regex that stands for one fuzzy word
RULE_VALUES = 2_000_000
DIAGNOSTICS = 200
SENTENCE_WORDS = 10_000
WORD_CHARACTERS = 5_000  # in raw text, between two spaces
EXPLAINED_WORDS = 1_000
LINE_BYTES = 100_000_000  # also one sentence of CoNLL-U
UNPACKED_RATIO = 200  # of a compressed file that unpacks to more than UNPACKED_BYTES
UNPACKED_BYTES = 16_000_000
MATCHES_PER_SENTENCE = 2_000_000
PAIRS_PER_SENTENCE = 1_000_000  # labels times extractions, under the metrics of CaRB and BenchIE
SUBSETS = 2**22
CLASSES = 100
FOLDS = 20
LISTED_CELLS = 2**28  # subsets times rules, in a table of ratios
SHEET_CELLS = 20_000_000  # rows times columns of a workbook's sheet, up to its last filled cell
ONTOLOGY_BYTES = 200_000_000  # of one RDF file
CYCLES = 20  # of learning
ANCESTORS = 5_000_000  # summed over an ontology's classes
