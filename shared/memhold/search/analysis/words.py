"""Splits text in any script into words, and gives each its stem. No language is set or detected."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from itertools import chain

import Stemmer  # type: ignore[import-not-found]

from memhold.search.analysis.english import BASE_FORMS, american

MAX_WORD_CHARS = 64

# Python's \w leaves out combining marks, and would cut a Hindi or Thai word at each vowel.
_MARKS = "".join(char for char in map(chr, range(0x300, 0x2000)) if unicodedata.category(char)[0] == "M")
_HAN_KANA_HANGUL = "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
_THAI_LAO_BURMESE_KHMER = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
_LETTER = f"(?:[^\\W_{_HAN_KANA_HANGUL}{_THAI_LAO_BURMESE_KHMER}]|(?![{_THAI_LAO_BURMESE_KHMER}])[{_MARKS}])"
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff"

# A token is a run of a script that puts no spaces between words, or letters with the punctuation that names hold.
# Never more than two such marks in a row, which keeps every pattern below linear in time.
TOKEN = re.compile(
    f"(?P<han>[{_HAN_KANA_HANGUL}]+)|(?P<thai>[{_THAI_LAO_BURMESE_KHMER}]+)|(?P<emoji>[{_EMOJI}])"
    f"|(?P<name>{_LETTER}+(?:(?:[-_.@'+]{{1,2}}|(?<=\\d)[,:/](?=\\d)){_LETTER}+)*(?:(?<=[A-Za-z])(?:\\+\\+|#)(?!\\w))?)"
)
_PART_BREAK = re.compile(
    r"[-_.@,:/]+|\+(?=\w)|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)"
)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)$")
_JOINER = re.compile(r"(?<!\d)[-_.@+]+(?=\w)|[-_.@+]+(?=[^\W\d])")
# An apostrophe sets off an article (l'eau) or an ending (Ann's, Ankara'da). English contractions stay whole.
_ARTICLE = re.compile(r"^(?:[cdjlmnst]|qu|dell|all|nell|un)'(?=\w\w)")
_ENDING = re.compile(r"(?<=\w)'s$|(?<=\w\w)'(?!(?:t|re|ve|ll|d)$).*")

# Normalising takes time quadratic in a run of combining marks, so it goes piece by piece, cut at spaces.
_PIECE = re.compile(r".{1,400}(?:\s|$)|.{1,400}", re.DOTALL)
_INVISIBLE = dict.fromkeys([0xAD, 0x640, 0x200C, 0x200D, 0x200E, 0x200F, 0x2060, 0xFE0F, 0xFEFF])
_TYPOGRAPHY = _INVISIBLE | str.maketrans("’ʼ‐\u200b", "''- ")
# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel signs, and the Devanagari dot: writers often omit them.
_ACCENTS = dict.fromkeys(chain(range(0x300, 0x370), range(0x591, 0x5C8), range(0x64B, 0x660), [0x670, 0x93C]))
_PLAIN_LETTERS = _ACCENTS | str.maketrans("ıđłøىی", "idloيي") | str.maketrans({"æ": "ae", "œ": "oe", "ک": "ك"})
# Hindi's two nasal signs stand in for each other.
_PLAIN_LETTERS |= str.maketrans("\u0901", "\u0902")

# The script alone picks the stemmer: the one for its most widely written language.
_ALGORITHMS = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
    "ARMENIAN": "armenian",
}
_STEMMERS = {script: Stemmer.Stemmer(algorithm, 0) for script, algorithm in _ALGORITHMS.items()}
_STEMMING = threading.Lock()  # a Stemmer keeps state between calls
# Snowball parts allergy (allergi) from allergic (allerg). After other letters the i tells words apart: policy, police.
_GREEK_NOUN_ENDING = re.compile(r"(?:(?<=[a-z]{4}[gm])|(?<=[a-z]{3}ph))i$")


def normalise(text: str) -> str:
    if text.isascii():
        return text
    return "".join(unicodedata.normalize("NFKC", piece) for piece in _PIECE.findall(text)).translate(_TYPOGRAPHY)


def split_name(name: str) -> tuple[str, list[str]]:
    """Return a token as one word, and its parts if it has several: `user_id` and `userId` give the same."""
    if name.isalpha() and (name.islower() or name.istitle()) and name.isascii():
        return _spelling(name), []
    name = _ORDINAL.sub("", _THOUSANDS.sub("", name))
    parts = [_spelling(part) for part in _PART_BREAK.split(name) if part]
    return _spelling(_JOINER.sub("", name)), parts if len(parts) > 1 else []


def grams(run: str, size: int) -> Iterator[str]:
    return map("".join, zip(*(run[start:] for start in range(size)), strict=False))


def stem(word: str, *, keep_ending: bool = False) -> str:
    script = unicodedata.name(word[0], "").partition(" ")[0]
    stemmer = _STEMMERS.get(script)
    if stemmer is None or keep_ending:
        return _plain(word)
    # English rules see more without accents; the Russian ones need the breve of й.
    word = BASE_FORMS.get(word) or (american(_plain(word)) if script == "LATIN" else word)
    with _STEMMING:
        root = stemmer.stemWord(word) or word
    return _plain(_GREEK_NOUN_ENDING.sub("", root))


def _spelling(word: str) -> str:
    word = word.replace("İ", "i").casefold()
    if "'" in word:
        word = _ENDING.sub("", _ARTICLE.sub("", word))
    return word[:MAX_WORD_CHARS]


def _plain(word: str) -> str:
    if word.isascii():
        return word
    plain = unicodedata.normalize("NFD", word).translate(_PLAIN_LETTERS)
    return "".join(str(unicodedata.decimal(char, char)) for char in plain) or word
