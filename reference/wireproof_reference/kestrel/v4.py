"""The same library, with execution contract v4 as its default."""

from functools import partial

from wireproof_reference import kestrel
from wireproof_reference.kestrel import *  # noqa: F403
from wireproof_reference.kestrel import __all__ as __all__

_V4 = kestrel.Execution.V4

EXECUTION_PROTOCOL_VERSION = _V4.contract
parse_runner_health_v1 = partial(kestrel.parse_runner_health_v1, execution=_V4)
parse_runner_command_v2 = partial(kestrel.parse_runner_command_v2, execution=_V4)
create_runner_health_v1 = partial(kestrel.create_runner_health_v1, execution=_V4)
