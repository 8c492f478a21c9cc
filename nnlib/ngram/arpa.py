"""ARPA, the text format that n-gram tools exchange: log10 p, words and log10 γ on each line."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..atomic import replacing
from ..errors import InputError
from ..progress import bar
from ..text import BOUNDARY, TOKENIZERS, UNKNOWN, Vocabulary
from ..text.files import decode, read_bytes
from ..text.runs import numbering
from ..text.tokenizers import END, START, UNK
from .backoff import BackoffModel
from .counts import MAX_ORDER
from .index import Index, sort_with_order

MAX_ARPA_BYTES = 4 << 30
LN10 = np.log(10)
NEVER = -99  # ARPA's log10 of zero
MISSING_UNKNOWN = -100  # KenLM's log10 p for <unk> in a file that has none
START_ID = 2  # while a file is being read, <s> has an id of its own
BLOCK = 1 << 15


def write_arpa(model: BackoffModel, path: Path) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        packed = path.suffix.lower() == ".gz"
        with gzip.GzipFile("", "wb", 1, file, mtime=0) if packed else file as stream:
            for text in arpa_text(model):
                stream.write(text.encode())


def arpa_text(model: BackoffModel) -> Iterator[str]:
    sizes, words = model.sizes, np.array(model.vocabulary.words, object)
    yield f"# tokenizer: {model.vocabulary.tokenizer}\n\\data\\\n"
    yield from (f"ngram {n}={size + (n == 1)}\n" for n, size in enumerate(sizes, 1))
    with bar("writing", sum(sizes), "n-grams") as progress:
        for n, size in enumerate(sizes, 1):
            yield f"\n\\{n}-grams:\n"
            logs = [model.log_p[n - 1], *model.log_gamma[n - 1 : n]]
            line = "%.7g\t" + " ".join(["%s"] * n) + "\t%.7g" * (len(logs) - 1) + "\n"
            for start in range(0, size, BLOCK):
                ranks = np.arange(start, min(start + BLOCK, size))
                ids = model.index.ngrams(n, ranks)
                p, *gamma = (np.nan_to_num(each[ranks] / LN10, neginf=NEVER) for each in logs)
                table = np.column_stack([np.minimum(p, 0), words[ids], *gamma])
                if n > 1:
                    table[ids[:, 0] == BOUNDARY, 1] = START
                elif start == 0:  # the boundary is two words: <s> has its γ, and </s> its p
                    yield line % (NEVER, START, *table[BOUNDARY, 2:])
                    table[BOUNDARY, 2:] = 0
                yield (line * len(table)) % tuple(table.ravel())
                progress.update(len(table))
    yield "\n\\end\\\n"


class Section(NamedTuple):
    ids: np.ndarray  # a row of words for each n-gram
    log_p: np.ndarray
    log_gamma: np.ndarray


def read_arpa(path: Path) -> BackoffModel:
    data = decode(read_bytes(path, MAX_ARPA_BYTES), path).encode()
    try:
        return parse_arpa(data)
    except ValueError as error:
        raise InputError(f"{path} is cut short, damaged or not an ARPA file: {error}.") from None


def parse_arpa(data: bytes) -> BackoffModel:
    data = b"\n" + (data if b"\n" in data else data.replace(b"\r", b"\n"))
    marks = list(re.finditer(rb"\\(data\\|end\\|\d{1,9}-grams:)[ \t\r]*$", data, re.MULTILINE))
    marks = [mark for mark in marks if starts_line(data, mark.start())]
    names = [mark[1].decode() for mark in marks]
    if names[:1] != ["data\\"] or names[-1] != "end\\":
        raise ValueError("it does not run from a \\data\\ line to an \\end\\ line")
    header = data[marks[0].end() : marks[1].start()]
    sizes = {int(n): int(size) for n, size in re.findall(rb"ngram\s+(\d+)\s*=\s*(\d+)", header)}
    if not 1 <= len(sizes) <= MAX_ORDER:
        raise ValueError(f"its header gives {len(sizes)} orders, and 1 to {MAX_ORDER} can be read")
    expected = [f"{n}-grams:" for n in range(1, len(sizes) + 1)]
    if names[1:-1] != expected or sorted(sizes) != list(range(1, len(sizes) + 1)):
        raise ValueError("its sections are not those that its header lists")
    named = re.search(rb"\n[ \t]*# tokenizer: (\S+)", data[: marks[0].start()])
    tokenizer = named[1].decode() if named else "spaces"
    if tokenizer not in TOKENIZERS:
        raise ValueError(f"it names an unknown tokenizer, {tokenizer!r}")

    numbers, sections = numbering(END.encode(), UNK.encode(), START.encode()), []
    with bar("reading", marks[-1].start() - marks[1].end(), "B") as progress:
        for n in range(1, len(sizes) + 1):
            parts, start, end = [], marks[n].end(), marks[n + 1].start()
            while start < end:
                stop = data.find(b"\n", start + (1 << 18), end) + 1 or end
                parts.append(parse_lines(data[start:stop], n, numbers))
                progress.update(stop - start)
                start = stop
            sections.append(Section(*map(np.concatenate, zip(*parts, strict=True))))
            if len(sections[-1].ids) != sizes[n]:
                raise ValueError(
                    f"it promises {sizes[n]} {n}-grams, but has {len(sections[-1].ids)}"
                )
            numbers.default_factory = None  # only the unigrams bring new words
    return build([word.decode() for word in numbers], tokenizer, sections)


def starts_line(data: bytes, position: int) -> bool:
    return not data[data.rfind(b"\n", max(0, position - 80), position) + 1 : position][-80:].strip()


def parse_lines(lines: bytes, n: int, numbers: dict[bytes, int]) -> Section:
    fields = np.array(lines.replace(b"\n", b" \xff ").split() + [b"\xff"], object)
    stops = np.flatnonzero(fields == np.array(b"\xff", object))
    widths = np.diff(stops, prepend=-1) - 1
    starts, widths = (stops - widths)[widths > 0], widths[widths > 0]
    if len(odd := np.flatnonzero((widths != n + 1) & (widths != n + 2))):
        line = b" ".join(fields[starts[odd[0]] :][: widths[odd[0]]]).decode()
        raise ValueError(f"{line[:60]!r} is not a probability, {n} word(s) and perhaps a weight")
    words = fields[starts[:, None] + np.arange(1, n + 1)].ravel()
    try:
        ids = np.fromiter(map(numbers.__getitem__, words), np.int32, len(words))
    except KeyError as error:
        raise ValueError(f"{error.args[0].decode()[:60]!r} is not among its unigrams") from None
    log_p, log_gamma = fields[starts].astype(float), np.zeros(len(starts))
    log_gamma[widths == n + 2] = fields[starts[widths == n + 2] + n + 1].astype(float)
    if not (np.all(log_p <= 1e-4) and np.all(log_gamma < 30)):
        raise ValueError(f"a {n}-gram has a probability above 1, or a value that is out of range")
    logs = ((np.maximum(each, -1e30) * LN10).astype(np.float32) for each in (log_p, log_gamma))
    return Section(ids.reshape(-1, n), *logs)


def build(words: list[str], tokenizer: str, sections: list[Section]) -> BackoffModel:
    """The model for a file's n-grams, with <s> and </s> made one boundary."""
    unigrams = sections[0].ids[:, 0]
    if len(np.unique(unigrams)) < len(unigrams):
        raise ValueError("a unigram is listed twice")
    if BOUNDARY not in unigrams:
        raise ValueError("it has no unigram for </s>")
    log_p = np.full(len(words), MISSING_UNKNOWN * LN10, np.float32)
    log_gamma = np.zeros_like(log_p)
    log_p[unigrams], log_gamma[unigrams] = sections[0][1:]
    log_gamma[BOUNDARY] = log_gamma[START_ID]

    kept = np.delete(np.arange(len(words)), START_ID)
    if UNKNOWN not in unigrams and "<UNK>" in words:  # some tools write it in capitals
        kept[UNKNOWN] = words.index("<UNK>")
        kept = np.delete(kept, kept[UNKNOWN] - 1)
    new_ids = np.full(len(words), BOUNDARY, np.int32)
    new_ids[UNKNOWN], new_ids[kept] = UNKNOWN, np.arange(len(kept))
    vocabulary = Vocabulary((END, UNK, *(words[i] for i in kept[2:])), tokenizer)
    note = "" if kept[UNKNOWN] in unigrams else "The file has no <unk>, which gets p = 1e-100."
    model = BackoffModel(Index(vocabulary, [np.arange(len(kept))]), [log_p[kept]], [], note)

    higher = []
    for ids, *logs in sections[1:]:  # no sentence has <s> after a word, or </s> before one
        occurs = ~((ids[:, 1:] == START_ID).any(axis=1) | (ids[:, :-1] == BOUNDARY).any(axis=1))
        higher.append(Section(new_ids[ids[occurs]], *(each[occurs] for each in logs)))
    prefixes = [section.ids[:, 0].astype(np.int64) for section in higher]
    log_gamma = log_gamma[kept]
    while higher:
        model, log_gamma, prefixes = add_order(model, log_gamma, higher, prefixes)
        del higher[0]
    return model


def add_order(
    lower: BackoffModel,
    lower_gamma: np.ndarray,
    sections: list[Section],
    prefixes: list[np.ndarray],
) -> tuple[BackoffModel, np.ndarray, list[np.ndarray]]:
    """The model with the first section added, its γ, and the other sections' ranks in it.

    A pruned file may lack the prefix of an n-gram that it has. The index needs that prefix, so
    it is put in, with the probability that backing off would give it.
    """
    n, V, own = lower.index.order + 1, len(lower.vocabulary), len(sections[0].ids)
    keys, order = sort_with_order(
        np.concatenate([p * V + s.ids[:, n - 1] for p, s in zip(prefixes, sections, strict=True)])
    )
    is_new = np.diff(keys, prepend=-1) != 0
    keys, ranks = keys[is_new], np.empty(len(order), np.int64)
    ranks[order] = np.cumsum(is_new) - 1
    index = Index(lower.vocabulary, [*lower.index.keys, keys])

    log_p, log_gamma = np.full(len(keys), np.nan, np.float32), np.zeros(len(keys), np.float32)
    log_p[ranks[:own]], log_gamma[ranks[:own]] = sections[0][1:]
    blanks = np.flatnonzero(np.isnan(log_p))
    if len(keys) - len(blanks) < own:
        raise ValueError(f"a {n}-gram is listed twice")
    shorter = lower.log_probabilities(index.ngrams(n, blanks).ravel())[n - 1 :: n]
    log_p[blanks] = lower_gamma[keys[blanks] // V] + shorter

    model = BackoffModel(index, [*lower.log_p, log_p], [*lower.log_gamma, lower_gamma], lower.note)
    return model, log_gamma, np.split(ranks, np.cumsum([len(s.ids) for s in sections]))[1:-1]
