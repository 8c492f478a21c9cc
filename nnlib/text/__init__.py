"""From files to word ids: reading, tokenizing, the vocabulary, and the ids on disk."""

from .corpus import DEFAULT_VOCAB, Corpus, Source, corpus_from_text, read_corpus
from .tokenizers import TOKENIZERS, detokenize, tokenize
from .vocabulary import BOUNDARY, UNKNOWN, Vocabulary
from .windows import windows

__all__ = [
    "BOUNDARY",
    "DEFAULT_VOCAB",
    "TOKENIZERS",
    "UNKNOWN",
    "Corpus",
    "Source",
    "Vocabulary",
    "corpus_from_text",
    "detokenize",
    "read_corpus",
    "tokenize",
    "windows",
]
