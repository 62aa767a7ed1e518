"""How a record's stacks become leads. They are written out here, so nothing is left to chance."""
from harness import TareTest

PAIRS = 12
SIDES = ("reference", "candidate")
KINDS = {"[waiting]": "waiting", "[idle]": "idle", "memcpy": "library", "read": "library"}


def wobble(amount, run, salt):
    return int(amount * 1000 * (1 + ((run * 7 + salt * 3) % 5 - 2) / 100))


def record_of(stacks):
    """Each stack has its milliseconds on the two sides: one number, or one for each run."""
    names = sorted({name for stack in stacks for name in stack.split(";")})
    profile = {
        "cell": "default", "measure": "microseconds", "runs": PAIRS, "paired": True,
        "frames": [{"name": name, "kind": KINDS.get(name, "own")} for name in names],
        "stacks": [{"frames": [names.index(name) for name in stack.split(";")],
                    **{side: [wobble(amount[run] if isinstance(amount, list) else amount, run, salt)
                              for run in range(PAIRS)]
                       for salt, (side, amount) in enumerate(zip(SIDES, both))}}
                   for stack, both in stacks.items()]}
    trials = [{"cell": "default", "round": run + 1, "side": side, "order": 2 * run + salt + 1,
               "outcome": {"status": "completed", "values": {"wall_seconds": 1 + salt}}}
              for run in range(PAIRS) for salt, side in enumerate(SIDES)]
    return {"format": "tare-record", "format_version": 1, "design": "randomized", "trials": trials,
            "profiles": [profile]}


class FunctionLeads(TareTest):
    def leads(self, stacks):
        self.write("record.json", record_of(stacks))
        return self.tare_json("judge", "record.json", "--json", code=1)["leads"]

    def ranking(self, stacks):
        return [(lead["name"], round(lead["change_seconds"] * 200) * 5)
                for lead in self.leads(stacks)]

    def test_the_largest_gain_is_first_and_losses_are_last(self):
        self.assertEqual(self.ranking({"main;a": (10, 20), "main;b": (50, 10), "main;c": (30, 30),
                                       "main;d;memcpy": (5, 25)}),
                         [("d", 20), ("a", 10), ("b", -40)])

    def test_a_renamed_function_is_set_against_its_twin(self):
        renamed = {"main;old;leaf": (10, 0), "main;new;leaf": (0, 10), "main;old": (50, 0),
                   "main;guilty": (10, 20)}
        self.assertEqual(self.ranking({**renamed, "main;new": (0, 50)}), [("guilty", 10)])
        lead = self.leads({**renamed, "main;new": (0, 70)})[0]
        self.assertEqual((lead["name"], lead["was"], round(lead["reference_seconds"], 2)),
                         ("new", "old", 0.05))

    def test_a_whole_tree_of_renamed_functions_is_matched(self):
        self.assertEqual(self.ranking({"a1;b1": (30, 0), "a1;c1": (60, 0),
                                       "a2;b2": (0, 40), "a2;c2": (0, 60)}), [("b2", 10)])

    def test_work_that_moved_between_caller_and_callee_is_no_change(self):
        for moved in ({"main;f": (5, 55), "main;f;g": (50, 0), "main;g": (20, 20)},
                      {"main;f": (55, 5), "main;f;g": (0, 50)}):
            self.assertEqual(self.ranking({**moved, "main;guilty": (10, 20)}), [("guilty", 10)])

    def test_a_new_function_that_replaces_nothing_is_named(self):
        self.assertEqual(self.ranking({"main": (50, 50), "main;added": (0, 10)}), [("added", 10)])

    def test_a_helper_that_gained_under_one_caller_alone_points_to_that_caller(self):
        lead = self.leads({"main;a;hash": (20, 40), "main;b;hash": (30, 30)})[0]
        self.assertEqual((lead["name"], lead["within"]), ("a", "hash"))
        self.assertEqual(self.ranking({"main;a;hash": (20, 40), "main;b;hash": (5, 10)}),
                         [("hash", 25)])

    def test_drift_that_moves_a_large_function_as_far_is_not_taken_for_a_change(self):
        drift = [1, 1.5, 0.8, 1.4, 0.7, 1.6, 1, 1.3, 0.8, 1.5, 0.9, 1.2]
        self.assertEqual([name for name, _ in self.ranking(
            {"main;large": (90, [90 * speed for speed in drift]),
             "main;guilty": (5, [14 * speed for speed in drift])})], ["guilty"])

    def test_waiting_for_other_threads_counts_only_where_nothing_else_does(self):
        idle = {"main;read;[idle]": (10, 50)}
        self.assertEqual(self.ranking({**idle, "work": (10, 20)}), [("work", 10)])
        self.assertEqual(self.ranking({**idle, "work": (10, 10)}), [("main", 40)])

    def test_where_nothing_stands_clear_every_report_says_so(self):
        self.assertEqual(self.leads({"main;a": (50, [20, 90] * 6), "main;b": (10, 10)}), [])
        for form in ("text", "markdown", "html"):
            self.assertIn("stands clear of the noise in 12 profiled pairs",
                          self.tare("report", "record.json", "--format", form).stdout)

    def test_reports_show_the_table_and_keep_names_as_text(self):
        self.leads({"main;parse;<b>|x\x1b;read;[waiting]": (0, 20)})
        self.assertRegex(self.tare("report", "record.json").stdout,
                         r"\n  <b>\|x\\x1b \(waiting\) +\+20.0 ms +0 s +20.0 ms\n"
                         r"    in read, called from parse < main\n")
        for form in ("markdown", "html"):
            page = self.tare("report", "record.json", "--format", form).stdout
            self.assertIn("+20.0 ms", page)
            self.assertNotRegex(page, r"(?<!\\)<b>\\?\|x")

    def test_a_damaged_profile_is_refused_by_its_place(self):
        for key, value, phrase in (("frames", [7], "frames[0] must be a whole number below 1"),
                                   ("candidate", [-1], "candidate[0] must be"),
                                   ("reference", [1] * 13, "more than 12 items")):
            record = record_of({"main": (1, 2)})
            record["profiles"][0]["stacks"][0][key] = value
            self.assert_refused(["judge", self.write("bad.json", record)],
                                "profiles[0]: stacks[0]", phrase)
