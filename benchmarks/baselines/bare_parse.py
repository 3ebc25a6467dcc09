"""The least that any reader of a trace must do."""

import json
import sys

with open(sys.argv[1]) as trace:
    for line in trace:
        json.loads(line)
