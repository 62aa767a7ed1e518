"""A repository whose workloads print a known cost, so that no verdict rests on a time."""
from running import RepositoryTest

COST = ["--budget", "cost=5%,lower,exact", "--json", "--no-where"]
PRINTS = '#include <stdio.h>\nint main(void) { printf("{\\"cost\\": %%d}\\n", %s); }\n'
BUDGETS = {"cost": {"max_worse": "5%", "better": "lower", "exact": True}}


class Case(RepositoryTest):
    def commit(self, cost):
        self.write(self.repo / "source", str(cost))
        self.git("add", "-A")
        self.git("commit", "-m", f"Cost {cost}")
        return self.git("rev-parse", "HEAD")

    def script(self, name, text):
        self.write(name, f"#!/bin/sh\n{text}\n").chmod(0o755)

    def contract(self, reference, candidate, *cells, **more):
        return {"reference": reference, "candidate": candidate, "budgets": BUDGETS,
                "cells": [{"id": f"c{i}", **cell} for i, cell in enumerate(cells)], **more}

    def assert_gate_refused(self, contract, *phrases, flags=()):
        self.write("gate.json", {"name": "t", **contract})
        self.assert_refused(["gate", "gate.json", "--out", "out", *flags], *phrases)
        self.assertEqual(list((self.dir / "out").glob("*")), [])
