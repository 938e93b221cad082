"""The import routes. Each may be sent again: what is there already is left as it is."""

from memhold.client.calls import Call, fill, nothing
from memhold.client.methods import store_call
from memhold.transfer import models
from memhold.wire.urls import IMPORT


class ImportMethods:
    @store_call
    def import_entries(self, store: str, request: models.ImportEntries) -> Call[models.ImportedEntries]:
        """Merge entries into a store, with their versions and times."""
        path = fill(f"{IMPORT}/entries", store=store)
        return Call("POST", path, models.ImportedEntries.model_validate_json, body=request.to_json(), repeatable=True)

    @store_call
    def import_conversation(self, store: str, request: models.ImportConversation) -> Call[models.ImportedLog]:
        """Merge a conversation and a stretch of its items into a store."""
        path = fill(f"{IMPORT}/conversation", store=store)
        return Call("POST", path, models.ImportedLog.model_validate_json, body=request.to_json(), repeatable=True)

    @store_call
    def import_block_record(self, store: str, request: models.ImportBlockRecord) -> Call[models.ImportedLog]:
        """Merge a block memory record and a stretch of its messages into a store."""
        path = fill(f"{IMPORT}/block-record", store=store)
        return Call("POST", path, models.ImportedLog.model_validate_json, body=request.to_json(), repeatable=True)

    @store_call
    def import_part(self, store: str, request: models.ImportPart) -> Call[None]:
        """Send a piece of an item that is too large for one request."""
        return Call("POST", fill(f"{IMPORT}/part", store=store), nothing, body=request.to_json(), repeatable=True)
