"""The Python client. Importing it loads neither boto3 nor FastAPI."""

from memhold.client.calls import UNSET, Call
from memhold.client.clients import AsyncMemoryClient, MemoryClient
from memhold.client.failures import ReplyLost, ServerUnreachable

__all__ = ["UNSET", "AsyncMemoryClient", "Call", "MemoryClient", "ReplyLost", "ServerUnreachable"]
