"""What the tests of stages and of the heap share."""
from harness import BUILD, TareTest

KNOWN = BUILD / "tests" / "stages"
MB = 1_000_000


class MeasuredTest(TareTest):
    def measure(self, *arguments, **options):
        """Gives the values of one `tare run`, and keeps the record and the trial's outcome."""
        self.record = self.tare_json("run", "--json", *arguments, **options)
        self.outcome = self.record["trials"][0]["outcome"]
        return self.outcome.get("values", {})

    def assert_between(self, value, least, most):
        self.assertTrue(least <= value <= most, f"{value} is not within {least} to {most}")

    def assert_absent(self, metric, reason):
        self.assertNotIn(metric, self.outcome["values"])
        self.assertIn(reason, self.record["metrics"][metric]["absent"])
