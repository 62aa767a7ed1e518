"""Runs tare under a cap on memory and CPU time."""
import resource

from harness import SANITIZER, TareTest

MIB = 1 << 20


def capped(seconds, mebibytes):
    """Options for a run. CPU time, unlike the clock, is the same on a busy machine."""
    def apply():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds * (20 if SANITIZER else 1),) * 2)
        # A sanitizer reserves terabytes of address space.
        if not SANITIZER:
            resource.setrlimit(resource.RLIMIT_AS, (mebibytes * MIB,) * 2)
    return {"preexec_fn": apply}


class LimitTest(TareTest):
    def assert_past_limit(self, command, content, *phrases, seconds=5, mebibytes=256):
        """`command` is run on a file of that content, and must refuse it within the caps."""
        if content is not None:
            self.write("input", content)
        done = self.assert_refused([*command.split(), "input"], *phrases,
                                   **capped(seconds, mebibytes))
        self.assertIn("input", done.stderr)
        self.assertLess(len(done.stderr), 400)


def contract(**keys):
    return {"name": "n", "cells": [{"id": "a", "run": "true"}], "budgets": {"wall": "5%"}, **keys}


def snapshot(series):
    return {"format": "tare-snapshot", "format_version": 1, "processes": [
        {"pid": 1, "program": "a", "alive": False, "series": series}]}


def counter(name, **labels):
    return {"name": name, "type": "counter", "labels": labels, "value": 1}
