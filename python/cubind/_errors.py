"""What cubind raises."""


class Error(RuntimeError):
    """Every failure that cubind reports."""

    __module__ = "cubind"


class ArgumentError(Error, TypeError, ValueError):
    """An argument does not fit its parameter. Nothing was launched."""

    __module__ = "cubind"


class LaunchError(Error, ValueError):
    """The config is malformed, or asks for more than the kernel or the device allows. Nothing was launched."""

    __module__ = "cubind"


class CompileError(Error):
    """`load` could not compile or bind the source. The message has the compiler's."""

    __module__ = "cubind"


class OutOfBoundsError(Error, IndexError):
    """A launch would reach outside an array, or a checked kernel skipped such an access. The device still works."""

    __module__ = "cubind"


class RaceError(Error):
    """Under `CUBIND_DEBUG=races`: two pieces of work use the same memory, one writes it, and nothing orders them."""

    __module__ = "cubind"


class NotFiniteError(Error, FloatingPointError):
    """Under `CUBIND_DEBUG=nan` or `inf`: a kernel was the first to leave such a value in an array."""

    __module__ = "cubind"


def error_for(kind: str) -> type[Error]:
    return {
        "argument": ArgumentError,
        "launch": LaunchError,
        "bounds": OutOfBoundsError,
        "race": RaceError,
        "not finite": NotFiniteError,
    }.get(kind, Error)
