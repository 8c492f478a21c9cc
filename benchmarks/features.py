"""Every feature, in seconds, on a tiny input, a usual one and one ten times that.

A notebook cell makes the same call as Python does, and `lessons` times the widgets. The text is
the dictionary and manuals of `ngrams.large_text`, which nothing was tuned on.
"""

import os
import shutil
import sys
import tempfile
from collections import defaultdict

import nbformat
import numpy as np

from nnlib import language, lm, models, network, ngram, text
from nnlib.course import authoring
from nnlib.course.digits import load_digits
from nnlib.course.folder import hand_out

from . import peers, steps
from .common import SCRATCH, in_fresh_process, median_seconds, nnlib, run, timed
from .ngrams import large_text

SIZES = {"tiny": 3_000, "usual": 300_000, "ten times": 3_000_000}  # tokens


def quickly(function):
    """The median of up to seven calls, but of fewer when one takes long."""
    first, _ = timed(function)
    return first if first > 2 else median_seconds(function, 7 if first < 0.2 else 3)


def excerpt(part, tokens):
    lines = large_text()[part].read_text(encoding="utf-8").splitlines(keepends=True)
    stop = np.cumsum([line.count(" ") + 2 for line in lines]).searchsorted(tokens)
    (path := SCRATCH / f"{part}.{tokens}.txt").write_text("".join(lines[:stop]), encoding="utf-8")
    return path


def language_models(tokens):
    """Training texts have this many tokens, held-out ones a tenth, and written ones a 300th."""
    train, test, words = excerpt("train", tokens), excerpt("test", tokens // 10), tokens // 300
    corpus = text.read_corpus(train)
    counted, keys = ngram.fit(corpus), np.random.default_rng(0).integers(2**62, size=tokens)
    neural = lm.train(corpus, epochs=1, device="cpu")
    kn, net, arpa, spare = (SCRATCH / f"f.{n}" for n in ("kn", "net", "arpa", "spare"))
    for model, path in ((counted, kn), (counted, arpa), (neural, net)):
        model.save(path)
    recipe = lm.make_recipe("small", len(corpus), len(corpus.vocabulary))
    floor = (
        len(corpus) * steps.flop_per_example(len(corpus.vocabulary), recipe) / steps.blas_flops()
    )

    def copy(path):
        with spare.open("wb") as file:
            file.write(path.read_bytes())
            os.fsync(file.fileno())

    jobs = {
        "tokenize words: Python": lambda: text.read_corpus(train),
        "tokenize spaces: Python": lambda: text.read_corpus(train, "spaces"),
        "tokenize: peer, str.split alone": lambda: train.read_text(encoding="utf-8").split(),
        "count, order 5: Python": lambda: ngram.fit(corpus),
        "count: floor, four sorts": lambda: [np.sort(keys) for _ in range(4)],
        "read, count and save: command": lambda: nnlib("ngram", train, "--out", spare, "--force"),
        "ARPA out: Python": lambda: counted.save(arpa),
        "ARPA out: floor, copy and sync the file": lambda: copy(arpa),
        "ARPA in: Python": lambda: models.load(arpa),
        "ARPA in: peer, kenlm": lambda: __import__("kenlm").Model(str(arpa)),
        "save counts: Python": lambda: counted.save(kn),
        "save counts: floor, copy and sync the file": lambda: copy(kn),
        "load counts: Python": lambda: models.load(kn),
        "load counts: floor, read the file": kn.read_bytes,
        "train an epoch: Python": lambda: lm.train(corpus, epochs=1, device="cpu"),
        "train an epoch: command": lambda: nnlib(
            "train", train, "--out", spare, "--epochs", 1, "--force"
        ),
        "train an epoch: floor, BLAS ceiling": floor,
        "evaluate counts: Python": lambda: language.evaluate(counted, test),
        "evaluate counts: command": lambda: nnlib("eval", test, kn),
        "evaluate network: Python": lambda: language.evaluate(neural, test),
        "evaluate network: command": lambda: nnlib("eval", test, net),
        "fit a mixture and evaluate: Python": lambda: language.evaluate(
            language.mix(neural, counted, test), test
        ),
        "fit a mixture and evaluate: command": lambda: nnlib(
            "eval", test, net, kn, "--valid", test
        ),
        "generate, counts: Python": lambda: language.generate(counted, words=words, seed=0),
        "generate, network: Python": lambda: language.generate(neural, words=words, seed=0),
        "generate, network: command": lambda: nnlib("generate", net, "--words", words),
        "neighbours: Python": lambda: neural.neighbours("the"),
        "neighbours: command": lambda: nnlib("neighbours", net, "the"),
    }
    results = {name: quickly(job) if callable(job) else job for name, job in jobs.items()}
    results |= in_fresh_process(pytorch, net, test, words)
    return dict(
        sorted(results.items(), key=lambda item: ORDER.index(item[0].split()[0].strip(":,")))
    )


ORDER = "tokenize count read ARPA save load train evaluate fit generate neighbours".split()


def pytorch(path, test, words):
    """The same model in float32, with the best of eager and compiled, and of the batch sizes."""
    import torch

    model = models.load(path)
    recipe = lm.Recipe(**vars(model.architecture))
    peer = peers.Torch(recipe, model.weights, np.zeros(1, "f"), "cpu", "eager", False)
    ids = text.read_corpus(test, vocab=model.vocabulary).ids
    rows, F = peer.put(text.windows(ids, model.context)), torch.nn.functional

    def scores(contexts):
        return F.linear(peer.hidden(contexts, False), peer.w["E"], peer.w["b3"])

    def loss(batch):
        return F.cross_entropy(scores(batch[:, :-1]), batch[:, -1], reduction="sum")

    def next_word(context):
        cumulative = scores(context).softmax(1).cumsum(1)
        word = torch.searchsorted(cumulative, torch.rand(1, 1) * cumulative[:, -1:])
        return torch.cat([context[:, 1:], word], 1)

    def evaluate(loss, size):
        return float(sum(loss(batch) for batch in rows.split(size)))

    def generate(next_word):
        context = rows[:1, :-1].clone()
        for _ in range(words):
            context = next_word(context)

    with torch.inference_mode():
        losses, drawers = (loss, torch.compile(loss)), (next_word, torch.compile(next_word))
        evaluations = [lambda f=f, n=n: evaluate(f, n) for f in losses for n in (128, 512)]
        generations = [lambda f=f: generate(f) for f in drawers]
        for job in evaluations[2:] + generations:
            job()  # compiles
        return {
            "evaluate network: peer, PyTorch": min(map(quickly, evaluations)),
            "generate, network: peer, PyTorch": min(map(quickly, generations)),
        }


def first_step(cache):
    """From the start of Python to the end of a step."""
    script = "from nnlib import lm, text\n"
    script += "lm.Trainer(text.read_corpus('sotu:valid'), lm.PRESETS['small'], 'cpu').advance(1)"
    run(sys.executable, "-c", script, env=os.environ | {"NUMBA_CACHE_DIR": cache})


def checks():
    """The slowest exercise to check: a right answer and each known mistake, the first time."""
    from nnlib.course.exercises import all_exercises

    right, wrong = [], []
    for each in all_exercises().values():
        answer = each.reference.function if hasattr(each, "reference") else each.answer
        right.append(timed(lambda e=each, a=answer: e.check(a))[0])
        wrong += [timed(lambda e=each, a=a: e.check(a))[0] for _, a in each.wrong_answers()]
        wrong.append(timed(lambda e=each: e.check(lambda *_: 0.123))[0])
    return max(right), float(np.median(wrong)), max(wrong)


def digits(peer):
    """400-100-10 with sigmoid units and λ = 1, for 100 iterations of L-BFGS."""
    from sklearn.neural_network import MLPClassifier
    from threadpoolctl import threadpool_limits

    train, _, test = load_digits()
    if peer:
        model = MLPClassifier(
            [100], "logistic", solver="lbfgs", alpha=1, max_iter=100, random_state=0
        )
        seconds = []
        for threads in (1, None):
            with threadpool_limits(threads):
                seconds.append(median_seconds(lambda: model.fit(train.X, train.labels), 3))
        return min(seconds), model.score(test.X, test.labels)
    start = network.initial_thetas([400, 100, 10], np.random.default_rng(0))
    thetas = network.train(start, train.X, train.Y, 1)
    seconds = median_seconds(lambda: network.train(start, train.X, train.Y, 1), 3)
    return seconds, network.accuracy(thetas, test.X, test.labels)


def grading(learners):
    with tempfile.TemporaryDirectory() as folder:
        hand_out(first := SCRATCH / "solved")
        for path in first.glob("*.ipynb"):
            nbformat.write(authoring.with_solutions(nbformat.read(path, 4)), path)
        for i in range(learners):
            shutil.copytree(first, f"{folder}/{i}")
        return timed(lambda: nnlib("grade", folder))[0]


def measure(_):
    results = defaultdict(dict)
    for size, tokens in SIZES.items():
        for name, seconds in in_fresh_process(language_models, tokens).items():
            results[name][size] = seconds
    results["grade 1, 3 and 30 learners: command"] = dict(
        zip(SIZES, map(grading, (1, 3, 30)), strict=True)
    )
    for row in results.values():
        row["growth"] = row["ten times"] / row["usual"]

    single = {
        "start: nnlib --help": quickly(lambda: nnlib("--help")),
        "start: floor, import numpy": quickly(lambda: run(sys.executable, "-c", "import numpy")),
    }
    with tempfile.TemporaryDirectory() as cache:
        single["first training step: kernels not yet compiled"] = timed(lambda: first_step(cache))[
            0
        ]
        single["first training step: afterwards"] = quickly(lambda: first_step(cache))
    kinds = "slowest right answer", "median wrong answer", "slowest wrong answer"
    single |= {f"check: {k}": s for k, s in zip(kinds, in_fresh_process(checks), strict=True)}
    for name, peer in (("nnlib", False), ("peer, MLPClassifier", True)):
        seconds, accuracy = in_fresh_process(digits, peer)
        single[f"digits: {name} ({accuracy:.1%} right)"] = seconds
    return results | {name: {"usual": seconds} for name, seconds in single.items()}
