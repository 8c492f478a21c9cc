"""A whole training run: validation, checkpoints and progress, for one process or for many."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ..atomic import check_output
from ..errors import InputError
from ..language import evaluate, storage
from ..language.evaluation import as_corpus
from ..progress import bar
from ..text import DEFAULT_VOCAB, Corpus, Source, read_corpus
from .checkpoints import Checkpoint, checkpoint_path, identify
from .engines import resolve_device
from .neural import NeuralModel, Report, check_name
from .recipes import Recipe, make_recipe
from .trainer import DivergedError, Trainer

CHECKPOINT_SECONDS = 45
log = logging.getLogger("nnlib")


class Stepper(Protocol):
    """What takes the steps: a `Trainer`, or a cluster of them."""

    name: str
    steps: int
    steps_per_epoch: int
    done: int

    def advance(self) -> np.ndarray: ...
    def model(self) -> NeuralModel: ...
    def snapshot(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]: ...
    def restore(self, settings: dict[str, Any], arrays: Any) -> None: ...


def train(
    text: Corpus | Source,
    out: str | Path | None = None,
    *,
    valid: Corpus | Source | None = None,
    preset: str = "small",
    tokens: str = "words",
    vocab: int = DEFAULT_VOCAB,
    encoding: str | None = None,
    device: str = "auto",
    engine: str | None = None,
    resume: bool = False,
    force: bool = False,
    **settings: Any,
) -> NeuralModel:
    """Train a model on a text. `settings` are fields of `Recipe`, such as epochs=2.

    With `valid`, the result is the model of the best epoch. With `out`, it is saved there, and
    until then there is a checkpoint beside it for `resume`. `force` replaces both.
    """
    resolve_device(device)
    run = Run.plan(text, out, valid, preset, tokens, vocab, encoding, resume, force, settings)
    return run.carry_out(lambda: nullcontext(Trainer(run.corpus, run.recipe, device, engine)))


@dataclass
class Run:
    corpus: Corpus
    valid: Corpus | None
    recipe: Recipe
    out: Path | None
    resume: bool
    force: bool
    rate_given: bool

    @classmethod
    def plan(
        cls, text: Corpus | Source, out: str | Path | None, valid: Corpus | Source | None,
        preset: str, tokens: str, vocab: int, encoding: str | None, resume: bool, force: bool,
        settings: dict[str, Any],
    ) -> "Run":  # fmt: skip
        """Read the texts and settle the recipe, refusing early whatever cannot work."""
        out = None if out is None else Path(out)
        if out:
            check_name(out)
            check_output(out, replace=force or resume)
            if checkpoint_path(out).exists() and not (resume or force):
                raise InputError(
                    f"{checkpoint_path(out)} holds an unfinished run. Go on with it with --resume, "
                    "or start afresh with --force."
                )
        elif resume:
            raise InputError("Resuming needs `out`, as the checkpoint lies beside it.")
        make_recipe(preset, 1, 1, **settings)
        corpus = text if isinstance(text, Corpus) else read_corpus(text, tokens, vocab, encoding)
        held_out = None if valid is None else as_corpus(corpus.vocabulary, valid, encoding)
        recipe = make_recipe(preset, len(corpus), len(corpus.vocabulary), **settings)
        return cls(corpus, held_out, recipe, out, resume, force, settings.get("rate") is not None)

    def carry_out(
        self, start: Callable[[], AbstractContextManager[Stepper]], cluster: bool = False
    ) -> NeuralModel:
        checkpoint = Checkpoint(identify(self.corpus, self.valid, self.recipe, cluster))
        if self.out and self.resume:
            if finished := self._already_finished(self.out, checkpoint):
                return finished
            if (path := checkpoint_path(self.out)).exists():
                checkpoint = Checkpoint.load(path, checkpoint.run, ("rate",) * self.rate_given)
            else:
                log.info("There is no checkpoint %s, so training starts from the beginning.", path)
        with start() as stepper:
            if checkpoint.position:
                stepper.restore(checkpoint.position, checkpoint.arrays)
                checkpoint.arrays = {}
            log.info(
                "Training on %s: %s tokens, %s words, %d epochs.",
                stepper.name, f"{len(self.corpus):,}", f"{len(self.corpus.vocabulary):,}",
                self.recipe.epochs,
            )  # fmt: skip
            try:
                report = self._supervise(stepper, checkpoint)
                model = stepper.model()
            except DivergedError as error:
                if self.out and (path := checkpoint_path(self.out)).exists():
                    kept = f"{path} is the last good checkpoint: add --resume to go on from it."
                    raise DivergedError(f"{error}\n{kept}") from None
                raise
        if model.report.workers:  # they train on while this process validates, so they keep time
            report.workers, report.seconds = model.report.workers, model.report.seconds
        model.weights, model.run, model.report = (
            checkpoint.best or model.weights,
            checkpoint.run,
            report,
        )
        if self.out:
            check_output(self.out, self.force)  # a file may have appeared there meanwhile
            model.save(self.out)
            checkpoint_path(self.out).unlink(missing_ok=True)
        return model

    def _already_finished(self, out: Path, checkpoint: Checkpoint) -> NeuralModel | None:
        """The model at `out`, if it is this very run's result. Any other one needs `force`."""
        if self.force or not out.exists():
            return None
        file = storage.read(out)
        if file.settings.get("run") != checkpoint.run:
            check_output(out, replace=False)
        log.info("%s is finished already.", out)
        return NeuralModel.from_file(file)

    def _supervise(self, stepper: Stepper, checkpoint: Checkpoint) -> Report:
        report, B = Report(stepper.name, valid=checkpoint.valid), self.recipe.batch
        first = stepper.done
        saved_at, epochs_done = time.monotonic(), stepper.done // stepper.steps_per_epoch
        progress = bar("training", stepper.steps * B, "examples", initial=stepper.done * B)
        with progress, deferred_interrupt() as interrupted:
            while stepper.done < stepper.steps:
                start = time.perf_counter()
                losses = stepper.advance()
                report.seconds += time.perf_counter() - start
                report.examples = (stepper.done - first) * B
                if len(losses):
                    progress.set_postfix_str(f"loss {losses.mean():.3f}", refresh=False)
                progress.update(stepper.done * B - progress.n)

                epoch_ended = stepper.done // stepper.steps_per_epoch > epochs_done
                epochs_done = stepper.done // stepper.steps_per_epoch
                if epoch_ended and self.valid:
                    model = stepper.model()
                    perplexity = evaluate(model, self.valid).perplexity
                    if perplexity <= min(checkpoint.valid, default=np.inf):
                        checkpoint.best = model.weights
                    checkpoint.valid.append(perplexity)
                    progress.clear()
                    log.info("Epoch %d: validation perplexity %.2f", epochs_done, perplexity)
                stopping = interrupted.is_set()
                due = epoch_ended or stopping or time.monotonic() - saved_at > CHECKPOINT_SECONDS
                if self.out and due:
                    checkpoint.position, checkpoint.arrays = stepper.snapshot()
                    checkpoint.save(checkpoint_path(self.out), self.corpus.vocabulary)
                    checkpoint.arrays, saved_at = {}, time.monotonic()
                if stopping:
                    if self.out:
                        log.info("Stopped. The same command with --resume goes on from here.")
                    raise KeyboardInterrupt
        return report


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C into an event, so that the run can stop between two steps."""
    event = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield event
        return

    def note(*_: Any) -> None:
        event.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield event
    finally:
        signal.signal(signal.SIGINT, previous)
