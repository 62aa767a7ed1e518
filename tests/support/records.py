"""Builds small records for the tests that judge and report them."""


def values_of(sample):
    return sample if isinstance(sample, dict) else {"wall_seconds": sample}


def trial(cell, round_, side, order, sample):
    """A text stands for a failure with that reason, and a number for the wall time."""
    outcome = ({"status": "failed", "reason": sample} if isinstance(sample, str)
               else {"status": "completed", "values": values_of(sample)})
    return {"cell": cell, "round": round_, "side": side, "order": order, "outcome": outcome}


def pairs(reference, candidate, cell="default"):
    """Trials in alternating order; None leaves one out."""
    trials = []
    for index, samples in enumerate(zip(reference, candidate)):
        for position, (side, sample) in enumerate(zip(("reference", "candidate"), samples)):
            if sample is not None:
                order = 2 * index + 1 + (position + index) % 2
                trials.append(trial(cell, index + 1, side, order, sample))
    return trials


def steady(reference, candidate, rounds=12, cell="default"):
    return pairs([reference] * rounds, [candidate] * rounds, cell)


def record(trials, design="randomized", **keys):
    return {"format": "tare-record", "format_version": 1, "design": design, "trials": trials,
            **keys}


def one_side(cells, **keys):
    """A record of candidate trials alone, from a list of samples per cell."""
    return record([trial(cell, index + 1, "candidate", index + 1, sample)
                   for cell, samples in cells.items() for index, sample in enumerate(samples)],
                  "blocks", **keys)
