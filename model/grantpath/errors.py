"""The errors that users can mend. No message repeats a proposal's text."""


class GrantpathError(Exception):
    """The base of them all: the command line prints it without a traceback."""


class InputError(GrantpathError):
    """A proposal, file or setting cannot be used. A message from `messages.say` gives it a stable code."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class BundleError(GrantpathError):
    """A model bundle or an archive is missing, damaged, or of another format or model."""


class DeviceError(GrantpathError):
    """The device that was asked for does not work."""


def listed(faults: list[str], most: int = 20) -> str:
    """Faults as an indented list, cut short so that a wholly wrong file stays readable."""
    rest = [f"and {len(faults) - most} more"] if len(faults) > most else []
    return "".join(f"\n  {fault}" for fault in faults[:most] + rest)
