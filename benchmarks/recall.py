"""Search quality through the HTTP API, beside bm25s.

    python -m benchmarks.recall --locomo locomo.json --xquad xquad.json --chats chats.json

A file of entries holds {"scopes": [{"scope", "entries": [{"path", "description", "contents"}], "queries": [{"query",
"relevant": [path]}]}]}. A file of chats holds {"scopes": [{"scope", "conversations": [{"event_time", "items": [{"id",
"role", "content"}]}], "queries": [{"query", "as_of", "kind"?, "relevant": [id]}]}]}. Either may be compressed, as .xz.
docs/search.md gives the method.
"""

import argparse
import json
import lzma
import math
import os
import random
import re
import secrets
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import mean
from typing import Any

import bm25s  # type: ignore[import-untyped]
import Stemmer  # type: ignore[import-not-found]

from benchmarks import evidence
from memhold.entries.models import MAX_BATCH_ENTRIES
from tests.support.api import STORES, Api, ok
from tests.support.processes import dynamodb_environment, run_ministack, run_server, wait_until

Scope = dict[str, Any]
Metric = Callable[[Sequence[str], set[str]], float]

TOP_K = 10
NOTES = Path(__file__).parents[1] / "tests/search/agent_notes.json"
_PROBE = {"path": "/memories/~probe", "contents": "A kitten"}


def recall(found: Sequence[str], relevant: set[str]) -> float:
    return len(relevant.intersection(found)) / len(relevant)


def ndcg(found: Sequence[str], relevant: set[str]) -> float:
    gains = [1 / math.log2(rank + 2) for rank in range(TOP_K)]
    return sum(gains[rank] for rank, path in enumerate(found) if path in relevant) / sum(gains[: len(relevant)])


def exact(found: Sequence[str], relevant: set[str]) -> float:
    return float(set(found) == relevant)


def shuffled(scope: Scope) -> Scope:
    """Deal the same paths out at random, and write in their order, so that nothing tells which turns were adjacent."""
    paths = [entry["path"] for entry in scope["entries"]]
    moved = dict(zip(paths, random.Random(0).sample(paths, len(paths)), strict=True))
    entries = [entry | {"path": moved[entry["path"]]} for entry in scope["entries"]]
    queries = [query | {"relevant": [moved[path] for path in query["relevant"]]} for query in scope["queries"]]
    return scope | {"entries": sorted(entries, key=lambda entry: entry["path"]), "queries": queries}


def memhold_results(api: Api, scope: Scope, *, semantic: bool) -> list[list[str]]:
    """Load the scope into a store of its own, ask every query, and delete the store."""
    store = f"{STORES}/{api.create_store(f'benchmark.recall.s{secrets.token_hex(6)}')['full_name']}"

    def search(query: str, **options: str) -> list[str]:
        reply = ok(api.post(f"{store}/entries:search", scope=scope["scope"], query=query, top_k=TOP_K, **options))
        return [result["memory_entry"]["path"] for result in reply["results"]]

    try:
        for start in range(0, len(scope["entries"]), MAX_BATCH_ENTRIES):
            batch = scope["entries"][start : start + MAX_BATCH_ENTRIES]
            ok(api.post(f"{store}/entries:batchCreate", scope=scope["scope"], entries=batch))
        if semantic:
            # Vectors come in the order of the writes, so when this is found by its meaning, the rest have theirs.
            ok(api.post(f"{store}/entries", scope=scope["scope"], **_PROBE))
            wait_until(lambda: search("young cat", path_prefix=_PROBE["path"]), 600)
            ok(api.delete(f"{store}/entries", scope=scope["scope"], path=_PROBE["path"]))
        return [search(query["query"]) for query in scope["queries"]]
    finally:
        ok(api.delete(store))


def bm25s_results(scope: Scope) -> list[list[str]]:
    """bm25s with its defaults, English stop words and stems, on the same three fields."""
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    entries = scope["entries"]
    texts = [
        f"{re.sub(r'[/_.]', ' ', entry['path'])} {entry.get('description', '')} {entry['contents']}"
        for entry in entries
    ]
    retriever = bm25s.BM25()
    retriever.index(bm25s.tokenize(texts, **options), show_progress=False)
    queries = bm25s.tokenize([query["query"] for query in scope["queries"]], return_ids=False, **options)
    numbers, scores = retriever.retrieve(queries, k=min(TOP_K, len(entries)), show_progress=False)
    return [
        [entries[number]["path"] for number in row[positive]] for row, positive in zip(numbers, scores > 0, strict=True)
    ]


def measure(api: Api, title: str, scopes: Sequence[Scope], metric: Metric, *, semantic: bool) -> None:
    """Print a row for each scope, and the mean over all queries."""
    print(f"\n{title:<44}{'queries':>8}{'Memhold':>9}{'bm25s':>8}")
    everything: list[list[float]] = [[], []]
    for scope in scopes:
        labels = [set(query["relevant"]) for query in scope["queries"]]
        runs = memhold_results(api, scope, semantic=semantic), bm25s_results(scope)
        scores = [list(map(metric, results, labels)) for results in runs]
        _print_row(scope["scope"], *scores)
        everything = [before + now for before, now in zip(everything, scores, strict=True)]
    if len(scopes) > 1:
        _print_row("all", *everything)


def _print_row(name: str, ours: list[float], theirs: list[float]) -> None:
    print(f"  {name:<42}{len(ours):>8}{mean(ours):>9.3f}{mean(theirs):>8.3f}", flush=True)


@contextmanager
def connect(arguments: argparse.Namespace) -> Iterator[Api]:
    with ExitStack() as stack:
        url, token = arguments.url, arguments.token
        if not url:
            options, environment = ["--semantic"] * arguments.semantic, {}
            if arguments.dynamodb:
                options += ["--dynamodb", "--create-tables"]
                environment = dynamodb_environment(stack.enter_context(run_ministack()))
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            server = stack.enter_context(run_server(folder, *options, environment=environment))
            url, token = server.url, server.token
        api = Api.at(url, token)
        with api.http:
            yield api


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--locomo", type=Path, help="conversations, for recall@10")
    parser.add_argument("--xquad", type=Path, help="paragraphs in several languages, for nDCG@10")
    parser.add_argument("--chats", type=Path, nargs="+", default=[], help="chats, for evidence in 1,000 tokens")
    parser.add_argument("--url", help="a running server; without it, one is started")
    parser.add_argument("--token", default=os.environ.get("MEMHOLD_TOKEN"), help="for --url; or set MEMHOLD_TOKEN")
    parser.add_argument("--dynamodb", action="store_true", help="start the server on ministack")
    parser.add_argument("--semantic", action="store_true", help="the server embeds: wait for the vectors")
    arguments = parser.parse_args()
    if arguments.url and (arguments.dynamodb or not arguments.token):
        parser.error("--url needs a token, and does not go with --dynamodb")

    def scopes(file: Path) -> list[Scope]:
        data = file.read_bytes()
        return list(json.loads(lzma.decompress(data) if file.suffix == ".xz" else data)["scopes"])

    tables: list[tuple[str, list[Scope], Metric]] = []
    if arguments.locomo:
        tables.append(("LoCoMo, recall@10", scopes(arguments.locomo), recall))
        tables.append(("LoCoMo with paths shuffled, recall@10", [*map(shuffled, scopes(arguments.locomo))], recall))
    if arguments.xquad:
        tables.append(("XQuAD, nDCG@10", scopes(arguments.xquad), ndcg))
    if not arguments.semantic:
        tables.append(("Agent notes, exactly the labelled results", scopes(NOTES), exact))
    with connect(arguments) as api:
        for table in tables:
            measure(api, *table, semantic=arguments.semantic)
        for file in arguments.chats:
            evidence.measure(api, file.name.partition(".")[0], scopes(file))


if __name__ == "__main__":
    main()
