"""A peer that is a child process, and speaks on its stdin and stdout."""

from wireproof.process.child import Child
from wireproof.transport.base import Traits

STDIO_TRAITS = Traits(bytes_visible=True, ordered=True, has_process=True)


class StdioTransport(Child):
    traits = STDIO_TRAITS
