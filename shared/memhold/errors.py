"""The errors that callers see.

    MemholdError
      InvalidParameter
        BodyTooLarge
      Unauthenticated
      PermissionDenied
      NotFound
      AlreadyExists
      Aborted
      ResourceExhausted
      TemporarilyUnavailable

A message names the field and the rule, never the caller's text: databricks-sdk retries for five minutes any error whose
message holds certain phrases.
"""

from typing import Any, Self


class MemholdError(Exception):
    error_code = "INTERNAL_ERROR"

    def __init__(self, message: str, *, param: str | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.param = param
        self.code = code or self.error_code.lower()

    @classmethod
    def worded(cls, message: str, param: str | None = None, code: str | None = None) -> Self:
        """Make one from a finished message, which the subclasses' constructors would word again."""
        error = cls.__new__(cls)
        MemholdError.__init__(error, message, param=param, code=code)
        return error

    def __reduce__(self) -> tuple[Any, ...]:
        # For pickle, as when a client's error leaves a worker process.
        return self.worded, (self.message,), self.__dict__


class InvalidParameter(MemholdError):
    error_code = "INVALID_PARAMETER_VALUE"

    def __init__(self, param: str, rule: str, *, code: str | None = None) -> None:
        super().__init__(f"{param} {rule}", param=param, code=code)


class BodyTooLarge(InvalidParameter):
    pass


class Unauthenticated(MemholdError):
    error_code = "UNAUTHENTICATED"


class PermissionDenied(MemholdError):
    error_code = "PERMISSION_DENIED"


class NotFound(MemholdError):
    error_code = "NOT_FOUND"

    def __init__(self, what: str, *, param: str | None = None) -> None:
        super().__init__(f"{what} not found", param=param)


class AlreadyExists(MemholdError):
    error_code = "ALREADY_EXISTS"

    def __init__(self, what: str, *, param: str | None = None) -> None:
        super().__init__(f"{what} already exists", param=param)


class Aborted(MemholdError):
    """A precondition that the caller set does not hold."""

    error_code = "ABORTED"


class ResourceExhausted(MemholdError):
    """Throttled, or still in conflict after the server's own retries. Nothing was written."""

    error_code = "RESOURCE_EXHAUSTED"


class TemporarilyUnavailable(MemholdError):
    """The database cannot be reached. Nothing was written."""

    error_code = "TEMPORARILY_UNAVAILABLE"
