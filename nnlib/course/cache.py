"""Lesson 12's model of the speeches: trained once, then read from a file."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

import platformdirs

from .. import lm, models
from ..errors import InputError
from ..lm.checkpoints import identify
from ..text import Corpus, read_corpus

# The latest run towards each file, so that one which the learner has begun is not begun again.
_runs: dict[Path, lm.Trainer] = {}


def cache_folder() -> Path:
    """The folder named by NNLIB_CACHE, or else the user's cache folder."""
    return Path(os.environ.get("NNLIB_CACHE") or platformdirs.user_cache_dir("nnlib")).expanduser()


def speech_recipe(corpus: Corpus) -> lm.Recipe:
    """The preset `small`, as `nnlib train` sets it for this text."""
    return lm.make_recipe("small", len(corpus), len(corpus.vocabulary))


def model_path(corpus: Corpus) -> Path:
    """Where this text's model is kept. A change to the text or the recipe changes the name."""
    run = json.dumps(identify(corpus, None, speech_recipe(corpus), False), sort_keys=True)
    return cache_folder() / f"small-{hashlib.sha256(run.encode()).hexdigest()[:16]}.safetensors"


def new_run(corpus: Corpus) -> lm.Trainer:
    """A trainer at step 0. Once it has begun, `speech_model` finishes it if it has to train."""
    trainer = _runs[model_path(corpus)] = lm.Trainer(corpus, speech_recipe(corpus), "cpu")
    return trainer


def speech_model(corpus: Corpus | None = None) -> lm.NeuralModel:
    """The preset `small`, trained on sotu:train. Pass that corpus if it has been read already.

    It prints nothing, whether it reads the model or has to train it.
    """
    corpus = read_corpus("sotu:train") if corpus is None else corpus
    path = model_path(corpus)
    with contextlib.suppress(InputError, OSError):  # missing, damaged or unreadable
        model = models.load(path)
        if isinstance(model, lm.NeuralModel) and model.vocabulary == corpus.vocabulary:
            return model
    trainer = _runs.get(path)
    if trainer is None or not trainer.done:  # one that has not begun is left for the learner
        trainer = new_run(corpus)
    try:
        while not trainer.finished:
            trainer.advance()
    except BaseException:
        del _runs[path]  # an interrupt may have left it between two steps
        raise
    model = trainer.model()
    with contextlib.suppress(InputError, OSError):  # with nowhere to keep it, the lesson runs on
        path.parent.mkdir(parents=True, exist_ok=True)
        model.save(path)
    return model
