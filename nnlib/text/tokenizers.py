"""Text to tokens, and back.

A text repeats itself, so each distinct run of characters between spaces is split only once, and
everything after that is done on arrays of numbers.
"""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from . import prose
from .runs import number_runs, numbering

END, START, UNK = "</s>", "<s>", "<unk>"
SPACE = "▁"  # how `chars` writes a space, which a token in an ARPA file cannot hold
MAX_TOKEN_LENGTH = 10_000


class Tokens(NamedTuple):
    """The text is `[types[i] for i in codes]`. Code 0 is END, and follows every sentence."""

    types: list[str]
    codes: np.ndarray


def split_on_spaces(text: str) -> Tokens:
    """The runs between ASCII white space, with END for each line break."""
    data = text.encode(errors="replace")
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")  # the line breaks of old Macs
    runs, codes = number_runs(data)
    return Tokens([END, *(run.decode() for run in runs[1:])], codes)


def expand(tokens: Tokens, split: Callable[[str], Iterable[str]]) -> Tokens:
    """Replace each token but END by the tokens that `split` makes of it."""
    numbers = numbering(END)
    parts = [[0]] + [[numbers[part] for part in split(each)] for each in tokens.types[1:]]
    lengths = np.array([len(each) for each in parts], np.int32)
    flat = np.fromiter(itertools.chain.from_iterable(parts), np.int32)
    stops = np.cumsum(lengths)
    pieces = []
    for codes in np.array_split(tokens.codes, 1 + len(tokens.codes) // (1 << 20)):
        counts = lengths[codes]
        shifts = np.repeat(stops[codes] - np.cumsum(counts), counts)
        pieces.append(flat[shifts + np.arange(len(shifts))])
    return Tokens(list(numbers), np.concatenate(pieces))


def spaces(text: str) -> Tokens:
    """A sentence to a line, with its tokens as they stand between spaces."""
    tokens = split_on_spaces(text)
    markers = [code for code, token in enumerate(tokens.types) if code and token in (START, END)]
    return (
        Tokens(tokens.types, tokens.codes[~np.isin(tokens.codes, markers)]) if markers else tokens
    )


def chars(text: str) -> Tokens:
    """A sentence to a line, and a token for each character."""
    lines = (" ".join(line.split()) for line in clean(text).splitlines())
    marked = "\n".join(lines).replace(" ", f" {SPACE}")
    return expand(split_on_spaces(marked), re.compile(f"{UNK}|.").findall)


def words(text: str) -> Tokens:
    """Ordinary prose: lower-cased words, punctuation and Chinese characters, in sentences."""
    types, codes = expand(split_on_spaces(clean(text)), prose.split_run)
    lines = np.count_nonzero(codes[:-1][codes[1:] == 0])
    running = codes[codes != 0]
    ends = prose.sentence_ends(types, running)
    if 30 * len(ends) >= lines:  # otherwise there is next to no punctuation: lines are sentences
        codes = np.insert(running, np.append(ends + 1, len(running)), 0)
    return Tokens([token.lower() for token in types], codes)


def clean(text: str) -> str:
    """One spelling for each accent, and no invisible marks or literal sentence markers."""
    text = re.sub(r"\x1b\[[\d;]*m", "", text)  # a terminal's colours
    for invisible in "\ufeff\u00ad\u200b\x1a":
        text = text.replace(invisible, "")
    return unicodedata.normalize("NFC", text).replace(START, " ").replace(END, " ")


TOKENIZERS = {"words": words, "spaces": spaces, "chars": chars}


def to_tokens(text: str, tokenizer: str) -> Tokens:
    """The text's tokens, with no empty sentence."""
    if tokenizer not in TOKENIZERS:
        raise InputError(f"The tokenizers are {', '.join(TOKENIZERS)}; not {tokenizer!r}.")
    types, codes = TOKENIZERS[tokenizer](text)
    if len(longest := max(types, key=len)) > MAX_TOKEN_LENGTH:
        raise InputError(
            f"The token that begins {longest[:20]!r} has {len(longest):,} characters, and the "
            f"limit is {MAX_TOKEN_LENGTH:,}. For a text without spaces, use --tokens chars."
        )
    keep = codes != 0
    keep[1:] |= keep[:-1].copy()
    return Tokens(types, codes if keep.all() else codes[keep])


def tokenize(text: str, tokens: str = "words") -> list[list[str]]:
    """The text as sentences, each a list of tokens."""
    types, codes = to_tokens(text, tokens)
    sentences = np.split(codes, np.flatnonzero(codes == 0) + 1)[:-1]
    return [[types[code] for code in sentence[:-1]] for sentence in sentences]


def detokenize(sentence: Sequence[str], tokens: str = "words") -> str:
    """A sentence's tokens, joined as people write them."""
    if tokens == "chars":
        return "".join(sentence).replace(SPACE, " ")
    return prose.join(sentence, capitalize=tokens == "words")
