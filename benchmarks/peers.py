"""The product beside dlib, a U-Net and menpofit, one after another on one core.

Each peer runs in an environment of its own, `ENVS/NAME`, made as the peers' README says. Without
`--envs`, only the product's rows are measured.
"""

from data import DATA, PEERS, TEMPLATES, arguments, load, outline_dice, print_table, protocol, timed

# isort: split
import json
import subprocess
from itertools import islice
from pathlib import Path

import numpy as np

from napari_elastic_am import train

SETS = [
    ("callosum", 52),
    ("callosum", 10),
    ("callosum", 5),
    ("faces", 72),
    ("hands", 24),
    ("wings", 29),
]
FINGERTIPS = [6, 17, 27, 37, 47]


def peers_of(name, count):
    """Each peer's label, environment and options."""
    yield "dlib, 600 crops", "dlib", []
    if count > 10:
        yield "dlib, 3000 crops", "dlib", ["--crops", "3000"]
    if name == "callosum":
        yield "U-Net", "unet", []
    yield "menpofit", "menpofit", []


def run_product(name, count, role):
    data, test = load(name, "train", count), load(name, role)
    starts = protocol.starts(data.landmarks, test.landmarks, test.disturbances)
    model, training = timed(train, data.images, landmarks=data.landmarks, template=TEMPLATES[name])
    for label, given in ("**this**", starts), ("**this**, automatic", [None] * len(starts)):
        fits, fitting = timed(list, map(model.fit, test.images, given))
        shapes = np.array([fit.landmarks for fit in fits])
        scores = protocol.score_shapes(shapes, test)
        if test.masks:
            scores["worst"] = f"Dice {min(map(outline_dice, shapes, test.masks)):.3f}"
        if name == "hands":
            scores["worst"] = f"{wrong_fingers(shapes, test.landmarks)} on a wrong finger"
        yield label, scores | {"train_s": training, "fit_ms": 1000 * fitting / len(fits)}


def wrong_fingers(shapes, truths):
    """How many hands have a fingertip that lies nearer to another than to its own."""
    gaps = np.linalg.norm(shapes[:, FINGERTIPS, None] - truths[:, None, FINGERTIPS], axis=-1)
    return int((gaps.argmin(axis=2) != range(len(FINGERTIPS))).any(axis=1).sum())


def run_peers(name, count, role, envs, quick):
    for label, peer, options in islice(peers_of(name, count), 1 if quick else None):
        script = [envs / peer / "bin/python", "-B", PEERS / f"run_{peer}.py", DATA / name]
        output = subprocess.check_output([*script, "--train", str(count), "--role", role, *options])
        scores = json.loads(output.splitlines()[-1])
        yield label, scores | scores.get("cleaned", {})
        if "averaged" in scores and options:
            yield f"{label}, averaged", scores | scores["averaged"]


def rows(role, envs, quick):
    warm = load("hands", "train", 2)
    train(warm.images, landmarks=warm.landmarks).fit(warm.images[0])  # Loads the kernels.
    for name, count in SETS[:1] if quick else SETS:
        results = list(run_product(name, count, role))
        for label, scores in [
            *results,
            *(run_peers(name, count, role, envs, quick) if envs else ()),
        ]:
            training, fitting = scores["train_s"], scores["fit_ms"]
            accuracy = [scores.get(key, "") for key in ("dice", "error_px", "worst")]
            times = [f"{seconds:.1f}" for seconds in (training, fitting, training + fitting)]
            yield name, count, label, *accuracy, *times


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--envs", type=Path, help="the folder of the peers' environments")
    parser.add_argument("--quick", action="store_true", help="only the race with the quickest peer")
    options = parser.parse_args()
    columns = ["set", "training images", "tool", "Dice", "error, px", "worst", "training, s"]
    print_table(
        [*columns, "ms a fit", "training + 1,000 fits, s"],
        rows(options.role, options.envs, options.quick),
    )
