"""Every size limit of the engine. docs/limits.md is the user's copy of this list."""

# A 10 MB message still fits when each of its bytes is escaped to six.
LINE_BYTES = 64 * 2**20

# A file that is read whole. A report of a million results is about 150 MB.
DOCUMENT_BYTES = 512 * 2**20

# Far past any real message, and shallow enough for recursive code on Python's default stack.
NESTING = 256
# A report or a gaps file holds such values a few levels down, and must still open.
STORED_NESTING = NESTING + 16

RESULTS = 1_000_000

# Of any time-out: eleven days, and well inside what every platform can wait for.
SECONDS = 1_000_000

# Enough for a stack trace; a target that logs without end costs no more than this.
STDERR_BYTES = 16 * 2**10

# Of one input, answer or trace line in a report. A saved case keeps the whole value.
SHOWN_CHARACTERS = 4_000

# Distinct ways in which one check failed.
FINDINGS_PER_RESULT = 25
