"""Turns a query into the words to score, and says which of them an entry must hold to be a result."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

import msgspec

from memhold.search.analysis.english import STOP_WORDS, TIME_QUESTIONS
from memhold.search.analysis.terms import GRAM_SIZES, syllable_pairs, word_term
from memhold.search.analysis.words import TOKEN, grams, normalise, split_name

PREFIX_LENGTHS = (5, 4)
LONGEST_ENDING = 3
SHORTEST_SENTENCE = 3
FRAGMENT_WEIGHT = 0.5
LONGEST_UNSPACED_KEYWORD = 4
_LAST_CHAR = "\U0010ffff"

# Vowels, perhaps with a last consonant: how most European languages mark gender, number and person.
_INFLECTION = re.compile("[aeiou]{0,2}[nst]?")
_HIRAGANA, _KANA, _HANGUL = "\u3041-\u3096", "\u3041-\u30ff", "\uac00-\ud7a3"
_IDEOGRAPH = f"[^{_KANA}{_HANGUL}]"
# One character that a particle or an ending sets off as a word: 猫の名前, 住む, お茶, 她的猫, 차를.
_LONE_CHARACTER = re.compile(
    f"(?<![^{_HIRAGANA}]){_IDEOGRAPH}(?=[{_HIRAGANA}]|的.)|(?<=[おごの]){_IDEOGRAPH}$|(?<=.的).$|^.(?=[는를에]$)"
)


class Word(msgspec.Struct, frozen=True, cache_hash=True):
    term: str
    # Four nested ranges of terms, as eight sorted bounds: the shorter prefix, the longer, the stem, the exact word.
    bounds: tuple[str, ...]

    def may_inflect_to(self, term: str) -> bool:
        """Whether the two differ only in a short ending, as in languages that the stemmers do not know."""
        shorter, longer = sorted((self.term.rpartition(" ")[2], term.rpartition(" ")[2]), key=len)
        shared = next((place for place, char in enumerate(shorter) if char != longer[place]), len(shorter))
        if shared < max(PREFIX_LENGTHS[0], len(longer) - LONGEST_ENDING):
            return False
        return shared == len(shorter) or all(_INFLECTION.fullmatch(each[shared:]) for each in (shorter, longer))


@dataclass(slots=True)
class Query:
    weights: dict[Word, float] = field(default_factory=dict)
    # An entry is a result only if it holds every word of at least one clause.
    clauses: set[tuple[Word, ...]] = field(default_factory=set)
    # Names such as order_id, whose last part is no mere ending.
    joined: set[Word] = field(default_factory=set)
    # In a sentence that is not English, a word may have an ending that no stemmer here knows.
    prefixes_suffice: bool = False
    asks_for_time: bool = False

    def require(self, *clause: Word) -> None:
        self.clauses.add(clause)
        for word in clause:
            self.weights[word] = 1.0

    def add_fragment(self, term: str) -> Word:
        word = _word(term)
        self.weights.setdefault(word, FRAGMENT_WEIGHT)
        return word


def parse_query(text: str) -> Query:
    text = normalise(text).strip()
    tokens = list(TOKEN.finditer(text))
    telling = [token for token in tokens if not _is_stop_word(token)]
    foreign = len(telling) >= SHORTEST_SENTENCE and not all(token[0].isascii() for token in telling)
    query = Query(prefixes_suffice=foreign, asks_for_time=text.lower().startswith(TIME_QUESTIONS))
    for token in telling or tokens:
        if size := GRAM_SIZES.get(token.lastgroup or ""):
            _add_unspaced(query, token[0], size)
            continue
        whole, parts = split_name(token[0])
        query.require(word := _word(word_term(whole)))
        if parts:
            query.joined.add(word)
            query.require(*map(_word, map(word_term, parts)))
    for pair in syllable_pairs(text):
        query.add_fragment(pair)
    return query


def _is_stop_word(token: re.Match[str]) -> bool:
    word, query = token[0].removesuffix("'s"), token.string
    if word.lower() not in STOP_WORDS:
        return False
    # Capitals make a name, as in "US visa" and "ask Will", unless they are everywhere or start a sentence.
    if word.islower() or len(word) == 1 or "'" in word or query.isupper() or query.istitle():
        return True
    starts_sentence = query[: token.start()].rstrip()[-1:] in ("", ".", "?", "!", ":", '"')
    return not (word.isupper() or (word.istitle() and not starts_sentence))


def _add_unspaced(query: Query, run: str, size: int) -> None:
    for gram in grams(run, size):
        query.require(_word(gram))
    words = _short_words(run, size)
    for gram in grams(run, size - 1):
        fragment = query.add_fragment(gram)
        if gram in words:
            query.clauses.add((fragment,))


def _short_words(run: str, size: int) -> set[str]:
    """The fragments that may be words by themselves, and so suffice for a match."""
    if len(run) < size:
        return {run}
    if size != GRAM_SIZES["han"]:
        return set()
    # In a sentence, the word that matters may be any one ideograph. Kana and Hangul only spell sounds.
    return set(re.findall(_IDEOGRAPH if len(run) > LONGEST_UNSPACED_KEYWORD else _LONE_CHARACTER, run))


@lru_cache(maxsize=4096)
def _word(term: str) -> Word:
    root = term.partition(" ")[0]
    ranges = [(term, term + "\0"), (root, root + "!")]
    for length in PREFIX_LENGTHS:
        has_prefix = len(root) >= length and root[0].isalpha()
        ranges.append((root[:length], root[:length] + _LAST_CHAR) if has_prefix else ranges[-1])
    starts, ends = zip(*ranges, strict=True)
    return Word(term, (*reversed(starts), *ends))
