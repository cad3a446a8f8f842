"""What can go wrong. Each message names the cause and the remedy."""


class Error(Exception):
    """Any failure of grainwise."""

    __module__ = "grainwise"


class InputError(Error, ValueError):
    """An argument, setting, frame or file cannot be used as it is. Nothing was changed."""

    __module__ = "grainwise"


class NotFoundError(Error, LookupError):
    """The student, response, item, class or course does not exist."""

    __module__ = "grainwise"


class StateError(Error, OSError):
    """The state directory is in use or damaged, or the system refused a read or a write."""

    __module__ = "grainwise"
