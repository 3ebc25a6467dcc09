"""Regenerate the schema of the runtime's internal routes: python -m chores.runtime_schema"""

from wireproof.core.files import write_json
from wireproof.parity.suite import BUILTIN
from wireproof_reference.beeos_server.internal_api import internal_api_schema

SCHEMA = BUILTIN / "schemas" / "runtime-internal-api.v1.schema.json"

if __name__ == "__main__":
    write_json(SCHEMA, internal_api_schema())
