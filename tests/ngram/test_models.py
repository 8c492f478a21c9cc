import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlib import language, models, ngram, text
from nnlib.errors import InputError
from nnlib.ngram.index import sort_with_order

sentences = st.lists(
    st.lists(st.sampled_from("abcd"), min_size=1, max_size=6), min_size=1, max_size=8
)


def corpus_of(lines, vocab=0):
    return text.corpus_from_text("\n".join(map(" ".join, lines)), "spaces", vocab)


@given(
    sentences,
    st.lists(st.sampled_from("abcdz"), min_size=1, max_size=6),
    st.integers(1, 8),
    st.sampled_from([0, 4]),
)
def test_every_distribution_sums_to_one_and_agrees_with_scoring(train, test, order, vocab):
    corpus = corpus_of(train, vocab)
    ids = corpus_of([test, train[0]], corpus.vocabulary).ids
    for smoothing in ngram.SMOOTHINGS:
        model = ngram.fit(corpus, order, smoothing)
        scored = np.exp(model.log_probabilities(ids))
        for i, word in enumerate(ids):
            p = model.next_probabilities(ids[:i])
            assert p.sum() == pytest.approx(1, abs=1e-5)
            assert p[word] == pytest.approx(scored[i], rel=1e-5)


@given(sentences, sentences, st.integers(1, 4))
def test_add_one_against_dictionaries(train, test, order):
    corpus = corpus_of(train)

    def grams(lines):
        for line in lines:
            words = ["<s>", *(w if w in corpus.vocabulary else "<unk>" for w in line), "</s>"]
            yield from (tuple(words[max(0, i - order + 1) : i + 1]) for i in range(1, len(words)))

    counts, contexts = Counter(grams(train)), Counter(gram[:-1] for gram in grams(train))
    expected = [(counts[g] + 1) / (contexts[g[:-1]] + len(corpus.vocabulary)) for g in grams(test)]
    logs = language.log_probabilities(
        ngram.fit(corpus, order, "add-one"), corpus_of(test, corpus.vocabulary)
    )
    np.testing.assert_allclose(np.exp(logs), expected)


def test_maximum_likelihood_says_why_it_is_infinite():
    corpus = corpus_of(["ab", "ac"])
    model = ngram.fit(corpus, 2, "mle")
    assert language.evaluate(model, corpus).perplexity == pytest.approx(2 ** (1 / 3))
    result = language.evaluate(model, corpus_of(["abc"], corpus.vocabulary))
    assert result.perplexity == math.inf
    assert '"b c"' in result.note


def test_a_toy_text_says_that_its_discounts_are_fixed():
    assert "0.5, 1 and 1.5" in ngram.fit(corpus_of(["ab"]), 2).note


def test_keys_too_wide_to_pack_sort_too():
    keys, order = sort_with_order(np.array([2**62 + 1, 5, 2**62, 7, 0]))
    assert (keys.tolist(), order.tolist()) == ([0, 5, 7, 2**62, 2**62 + 1], [4, 1, 3, 2, 0])


@pytest.mark.parametrize("order", [0, ngram.MAX_ORDER + 1])
def test_the_order_has_limits(story, order):
    with pytest.raises(InputError, match="order"):
        ngram.fit(story, order)


@pytest.mark.parametrize("order", [1, 3, ngram.MAX_ORDER])
@pytest.mark.parametrize(
    "smoothing, name",
    [(s, "m.safetensors") for s in ngram.SMOOTHINGS]
    + [("kneser-ney", n) for n in ("m.arpa", "m.arpa.gz")],
)
def test_a_saved_model_scores_the_same(tmp_path, smoothing, name, order):
    corpus = text.corpus_from_text('我们 like \\end\\ a "cat". We like cats! 我们 do. \\data\\ #.')
    model = ngram.fit(corpus, order, smoothing)
    model.save(tmp_path / name)
    loaded, ids = (
        models.load(tmp_path / name),
        model.vocabulary.encode("We like 我 zebras. 我们 do."),
    )
    assert loaded.vocabulary == model.vocabulary
    np.testing.assert_allclose(loaded.log_probabilities(ids), model.log_probabilities(ids), 1e-5)
