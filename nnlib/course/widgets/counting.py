"""Lesson 09: what counted models expect after a context that the learner types."""

from collections.abc import Mapping
from html import escape

import ipywidgets as ui
import numpy as np

from ...language.generation import split_prompt
from ...ngram import FrequencyModel
from ...text import BOUNDARY, Vocabulary
from ..figures import BLUE, ORANGE
from .base import Html, Widget

SHOWN = 6


def typed_ids(prompt: str, vocabulary: Vocabulary) -> np.ndarray:
    """The ids of the sentence that the prompt leaves unfinished."""
    return vocabulary.ids(split_prompt(prompt, vocabulary.tokenizer)[-1])


def last_tokens(ids: np.ndarray, length: int) -> list[int]:
    """The context of this length, or a shorter one that reaches back to <s>."""
    return [BOUNDARY, *ids.tolist()][-length:] if length else []


def spell(context: list[int], vocabulary: Vocabulary) -> str:
    return " ".join("<s>" if i == BOUNDARY else vocabulary.words[i] for i in context)


def bar(share: float, colour: str, label: str) -> str:
    """A label over a bar that fills this share of the width."""
    fill = f"linear-gradient(to right,{colour}70 {share:.1%},#8881 {share:.1%})"
    return f'<div style="background:{fill};padding:0 .4em;margin:2px 0">{label}</div>'


def follower_counts(model: FrequencyModel, ids: np.ndarray) -> np.ndarray:
    """How often each word has followed the model's whole context."""
    if not model.context:
        return model.counts[0]
    *_, (n, _, ranks, words) = model.index.continuations(ids)
    counts = np.zeros_like(model.counts[0])
    counts[words] = model.counts[n - 1][ranks]
    return counts


def _column(title: str, model: FrequencyModel, ids: np.ndarray) -> Html:
    counts, words = follower_counts(model, ids), model.vocabulary.words
    total, distinct = int(counts.sum()), int(np.count_nonzero(counts))
    context = spell(last_tokens(ids, model.context), model.vocabulary) or "(no context)"
    seen = f"count {total:,}, followers {distinct:,}"
    rows = []
    if total or model.extra:
        p = model.next_probabilities(ids)
        best = np.argsort(-counts, kind="stable")[: min(SHOWN, distinct)]
        rows = [(words[i], p[i], BLUE) for i in best]
        if distinct > SHOWN:
            rows.append(("other followers", p[counts > 0].sum() - p[best].sum(), BLUE))
        rows.append(("all unseen words", p[counts == 0].sum(), ORANGE))

    bars = ""
    for i, (name, share, colour) in enumerate(rows):
        label = escape(name) if i < min(SHOWN, distinct) else f"<i>{name}</i>"
        bars += bar(share, colour, f'<span style="float:right">{_percent(share)}</span>{label}')
    nothing = "Never seen, so every probability is 0/0."
    html = (
        '<div style="flex:1 1 11em;max-width:20em;line-height:1.6">'
        f"<b>{escape(title)}</b><br>{escape(context)}<br><small>{seen}</small>"
        f"{bars or f'<div>{nothing}</div>'}</div>"
    )
    listed = ", ".join(f"{name} {_percent(share)}" for name, share, _ in rows)
    return Html(html, f"{title}: {context}; {seen}. {listed or nothing}")


def _percent(share: float) -> str:
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


def next_word_explorer(models: Mapping[str, FrequencyModel], prompt: str) -> Widget:
    """Each model's likeliest next words, side by side."""

    def draw(prompt: str) -> Html:
        columns = [
            _column(title, model, typed_ids(prompt, model.vocabulary))
            for title, model in models.items()
        ]
        html = "".join(column.html for column in columns)
        return Html(
            f'<div style="display:flex;flex-wrap:wrap;gap:1.2em">{html}</div>',
            "\n".join(column.text for column in columns),
        )

    box = ui.Text(prompt, description="start of a sentence", layout={"width": "36em"})
    alt = "What each model expects next. Followers are the distinct words seen after its context."
    return Widget({"prompt": box}, draw, alt)
