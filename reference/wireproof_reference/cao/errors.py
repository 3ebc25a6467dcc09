class CaoError(ValueError):
    """Input that the protocol, or a limit of this library, refuses."""


class PlanLimitError(CaoError):
    """A transcript whose tree is too deep or too large to be written out."""
