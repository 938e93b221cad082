"""The ranking of docs/search.md, computed straight from the live entries. It shares only the analyser's terms."""

import math
import re
from collections import Counter
from itertools import groupby, pairwise

from memhold.entries.records import StoredEntry
from memhold.search.analysis.documents import IN_LABEL, MAX_COUNT, Flag, analyse
from memhold.search.analysis.query import parse_query


class Document:
    def __init__(self, path, description, contents):
        stored = {"id": "", "created_at": 0, "updated_at": 0, "updated_by": ""}
        analysed = analyse(StoredEntry(path=path, description=description, contents=contents, **stored))
        self.path, self.counts = path, analysed.counts
        self.length, _, _, sketch, _, self.flags = analysed.traits
        self.sketch = [value for value in sketch if value]
        folder, _, name = path.rpartition("/")
        self.series = folder if re.search("[0-9]", name) else path + "\0"

    def count(self, word, degree):
        low, high = word.bounds[3 - degree], word.bounds[4 + degree]
        return sum(count & MAX_COUNT for term, count in self.counts.items() if low <= term < high)

    def is_labelled(self, word):
        return any(count & IN_LABEL and word.bounds[2] <= term < word.bounds[5] for term, count in self.counts.items())


def bm25(counts, lengths, k1, b):
    mean = sum(lengths) / len(lengths)
    idf = math.log((len(counts) + 1) / (sum(map(bool, counts)) + 0.5))
    return [idf * n * (k1 + 1) / (n + k1 * (1 - b + b * size / mean)) for n, size in zip(counts, lengths, strict=True)]


def ramp(value, low, high):
    return min(max((value - low) / (high - low), 0), 1)


def evidence(documents):
    sketched = sum(bool(each.sketch) for each in documents)
    holders = Counter(value for each in documents for value in each.sketch)
    rare = {value: count for value, count in holders.items() if count <= max(4, 0.05 * sketched)}
    pairs = [(a, b) for a, b in pairwise(documents) if a.series == b.series and a.sketch and b.sketch]
    if not pairs:
        return 0
    shared = sum(value in a.sketch and value in rare for a, b in pairs for value in b.sketch)
    by_chance = len(pairs) * sum(count * (count - 1) for count in rare.values()) / (sketched * (sketched - 1))
    return ramp((shared - 2 * math.sqrt(shared)) / (by_chance + 1), 1.2, 2.2)


class BruteForce:
    def __init__(self, entries):
        """`entries` maps each path to (description, contents)."""
        paths = sorted(entries, key=lambda path: re.sub("[0-9]+", lambda number: f"\1{number[0]:\1>9}", path))
        self.documents = [Document(path, *entries[path]) for path in paths]
        self.series = [list(run) for _, run in groupby(self.documents, key=lambda each: each.series)]
        self.evidence = evidence(self.documents)

    def scores(self, text):
        query = parse_query(text)
        totals = Counter()
        for word, weight in query.weights.items() if self.documents else ():
            for document, score in self._with_context(word).items():
                totals[document] += weight * score
        holders = {word: self._holders(query, word) for word in query.weights}
        return {
            document.path: totals[document] * self._boost(query, document, self._strength(series))
            for series in self.series
            for document in series
            if any(all(document in holders[word] for word in clause) for clause in query.clauses)
        }

    def _strength(self, series):
        short = sum(bool(each.flags & Flag.SHORT) for each in series) / len(series)
        return self.evidence * ramp(short, 0.3, 0.7) if len(series) > 1 else 0

    def _with_context(self, word):
        own = Counter()
        for degree, share in enumerate((0.2, 0.35, 0.25, 0.2)):
            counts = [each.count(word, degree) for each in self.documents]
            scores = bm25(counts, [each.length for each in self.documents], 0.9, 0.6)
            own.update({each: share * score for each, score in zip(self.documents, scores, strict=True)})
        counts = [sum(each.count(word, 1) for each in series) for series in self.series]
        wholes = bm25(counts, [sum(each.length for each in series) for series in self.series], 1.2, 0.75)
        scores = {}
        for series, whole in zip(self.series, wholes, strict=True):
            strength = self._strength(series)
            for place, document in enumerate(series):
                offers = [own[document]]
                for distance, share in {-1: 0.65, -2: 0.5, 1: 0.55, 2: 0.4}.items():
                    if 0 <= place + distance < len(series):
                        giver = series[place + distance]
                        answers = distance == -1 and giver.flags & Flag.ASKS
                        offers.append(strength * (0.9 if answers else share) * own[giver])
                scores[document] = max(offers) + 0.6 * strength * whole
        return scores

    def _holders(self, query, word):
        holders = {each for each in self.documents if each.count(word, 2 if query.prefixes_suffice else 1)}
        if holders or word in query.joined:
            return holders
        return {each for each in self.documents if each.count(word, 3) and any(map(word.may_inflect_to, each.counts))}

    def _boost(self, query, document, strength):
        return (
            (1.5 if any(map(document.is_labelled, query.weights)) else 1)
            * (1.4 if query.asks_for_time and document.flags & Flag.TELLS_TIME else 1)
            * (1 - 0.1 * strength if document.flags & Flag.ENDS_ASKING else 1)
        )
