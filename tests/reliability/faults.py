"""A table whose calls pass through a function, and the ways in which DynamoDB or a process can fail one."""

from dataclasses import dataclass

from memhold.storage.table.base import Conflict, OutcomeUnknown, Page, Table, Throttled, Unavailable


class Crash(Exception):
    """The process has died. Every later call raises this too, so none of its handlers can reach the tables."""


@dataclass
class Call:
    table: Table
    method: str
    arguments: tuple
    options: dict

    @property
    def writes(self):
        return self.method in ("transact", "write_many")

    def run(self, **changed):
        return getattr(self.table, self.method)(*self.arguments, **self.options | changed)


class TappedTable(Table):
    """`tap` is given each call that would be a request to DynamoDB."""

    def __init__(self, table, tap):
        self._table = table
        self._tap = tap

    def get_many(self, keys):
        return self._call("get_many", keys) if (keys := list(keys)) else {}

    def get_many_lagging(self, keys, *, fresh=()):
        return self._call("get_many_lagging", keys, fresh=fresh)

    def query(self, partition, **options):
        return self._call("query", partition, **options)

    def transact(self, writes):
        self._call("transact", writes)

    def write_many(self, *, put=(), delete=()):
        if put or delete:
            self._call("write_many", put=put, delete=delete)

    def _call(self, method, *arguments, **options):
        return self._tap(Call(self._table, method, arguments, options))


class Recorder:
    """A tap that breaks nothing."""

    def __init__(self):
        self.calls = []

    def __call__(self, call):
        self.calls.append(call)
        return call.run()


class FaultAt(Recorder):
    """A tap that gives one call to a fault, and those after it to the fault's `then`."""

    def __init__(self, number, fault):
        super().__init__()
        self._number = number
        self._fault = fault

    def __call__(self, call):
        self.calls.append(call)
        if len(self.calls) - 1 == self._number:
            return self._fault.first(call)
        return self._fault.then(call) if len(self.calls) > self._number else call.run()


@dataclass
class Fault:
    name: str
    methods: tuple[str, ...]
    first: object
    then: object = Call.run
    # Whether the request must succeed all the same.
    harmless: bool = False


def _raising(kind):
    def fail(call):
        raise kind

    return fail


def _applied_and(kind):
    def fail(call):
        call.run()
        raise kind

    return fail


def _half_written_and(kind):
    """The later half, since a batch's writes have no order."""

    def fail(call):
        call.run(**{name: rows[len(rows) // 2 :] for name, rows in call.options.items()})
        raise kind

    return fail


def _conflict(call):
    if call.method == "transact":
        raise Conflict
    return call.run()


def _one_row(call):
    return call.run(limit=1) if call.method == "query" else call.run()


def _no_rows(call):
    after = call.options.get("after")
    return Page([], after) if after else _one_row(call)


def _lagging(call):
    return call.table.get_many(call.options["fresh"])


_ALL = ("get_many", "get_many_lagging", "query", "transact", "write_many")
_TRANSACTION, _BATCH = ("transact",), ("write_many",)

# Unprocessed keys are retried inside the DynamoDB adapter. Above it they show as a throttle, or as half of a batch.
FAULTS = [
    Fault("a throttle", _ALL, _raising(Throttled)),
    Fault("throttling from then on", _ALL, _raising(Throttled), _raising(Throttled)),
    Fault("an outage", _ALL, _raising(Unavailable), _raising(Unavailable)),
    Fault("a conflict", _TRANSACTION, _conflict, harmless=True),
    Fault("conflicts from then on", _TRANSACTION, _conflict, _conflict),
    Fault("unprocessed writes", _BATCH, _half_written_and(Throttled)),
    Fault("short pages", ("query",), _no_rows, _one_row, harmless=True),
    Fault("a lagging read", ("get_many_lagging",), _lagging, harmless=True),
    Fault("a lost request", _TRANSACTION, _raising(OutcomeUnknown)),
    Fault("a lost reply", _TRANSACTION, _applied_and(OutcomeUnknown)),
    Fault("a batch's lost reply", _BATCH, _applied_and(Unavailable)),
    Fault("a crash before", _TRANSACTION + _BATCH, _raising(Crash), _raising(Crash)),
    Fault("a crash during", _BATCH, _half_written_and(Crash), _raising(Crash)),
    Fault("a crash after", _TRANSACTION + _BATCH, _applied_and(Crash), _raising(Crash)),
]


def every_fault(calls):
    """Pair the number of each call with each fault that can strike it."""
    return [(number, fault) for number, call in enumerate(calls) for fault in FAULTS if call.method in fault.methods]
