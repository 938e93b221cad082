from memhold.access.caller import Caller
from memhold.reply import Reply
from memhold.search.models import SearchEntries, SearchResults
from memhold.search.service import SearchService
from memhold.stores.models import FullName
from memhold.urls import STORE
from memhold.web.router import Router

router = Router("entries")


@router.post(f"{STORE}/entries:search")
def search_entries(
    search: SearchService, caller: Caller, full_name: FullName, request: SearchEntries
) -> Reply[SearchResults]:
    """Find a scope's entries by their path, description and contents, best first."""
    return search.search(caller, full_name, request)
