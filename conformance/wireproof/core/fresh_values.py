"""The forms of values that differ from run to run: generated ids and times.

They are regular expressions with no capturing group, so that they can be part of larger ones.
"""

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
# ISO 8601 as servers really write it: the seconds and the zone may be missing.
TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?"

# Times since 1970 from the year 2001 to 2286, in each unit.
EPOCH_SECONDS = range(10**9, 10**10)
EPOCH_MILLISECONDS = range(10**12, 10**13)
