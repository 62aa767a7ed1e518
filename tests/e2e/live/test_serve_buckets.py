"""Native histograms, --buckets, and what OpenMetrics and Prometheus's data model demand."""
import re
import unittest

from serving import ServeTest, samples

PROTOBUF = ("application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;"
            "encoding=delimited")


def buckets(text, name):
    return {bound: int(count) for bound, count
            in re.findall(rf'(?m)^{name}_bucket{{.*le="(.*)"}} (\d+)$', text)}


class NativeHistograms(ServeTest):
    def test_protobuf_is_given_only_to_those_who_prefer_it(self):
        exporter = self.serve()
        for accept, wanted in [(f"{PROTOBUF},text/plain;q=0.5", "application/vnd.google.protobuf"),
                               (f"{PROTOBUF};q=0.2,text/plain;q=0.5", "text/plain"),
                               (PROTOBUF.replace("delimited", "text"), "text/plain")]:
            response = exporter.get("/metrics", {"Accept": accept})
            self.assertEqual(response.headers["Content-Type"].split(";")[0], wanted)


class ChosenBuckets(ServeTest):
    def test_each_metric_gets_the_list_that_is_meant_for_it(self):
        exporter = self.serve("--buckets", "1ms, 0.25, 1s, +Inf", "--buckets", "si*=2.5,1KiB",
                              "--buckets", "drift=-1,0.5", "--buckets", "flush_seconds=2")
        self.worker("time commit_seconds 900000 3", "time commit_seconds 300000000 2",
                    "time flush 1 1", "bounded sizes 10 700", "bounded kept 10 7",
                    "real drift -2", "real drift 0.5", "real ratio 1")
        text = exporter.text()
        self.assertEqual(buckets(text, "commit_seconds"),
                         {"0.001": 3, "0.25": 3, "1": 5, "+Inf": 5})
        self.assertEqual(buckets(text, "flush_seconds"), {"2": 1, "+Inf": 1})
        self.assertEqual(buckets(text, "sizes"), {"2": 0, "1024": 1, "+Inf": 1})
        self.assertEqual(buckets(text, "kept"), {"10": 1, "+Inf": 1})
        self.assertEqual(buckets(text, "drift"), {"-1": 1, "0.5": 2, "+Inf": 2})
        self.assertGreater(len(buckets(text, "ratio")), 20)

    def test_a_bad_list_is_refused_with_its_cause(self):
        for text, cause in [("2,1", "above the one before"), ("x=", "1 to 255"), ("1,fast", "fast"),
                            ("1s,2KiB", "mixed"), ("a b=1", "letters"),
                            (",".join(map(str, range(256))), "1 to 255")]:
            self.assert_refused(["serve", "--listen", "0", "--buckets", text], "--buckets", cause)


class Specifications(ServeTest):
    def openmetrics(self, exporter):
        return exporter.get("/metrics?format=openmetrics").body.decode()

    def test_openmetrics_spells_bounds_canonically(self):
        exporter = self.serve("--buckets", "0,1e-5,0.25,1,100000,1e6,1048576,1234567.5,1e21")
        self.worker("real ratio 1", f"bounded sizes {2 ** 40} 1")
        text = self.openmetrics(exporter)
        self.assertEqual(list(buckets(text, "ratio")), "0.0 1e-05 0.25 1.0 100000.0 1e+06 "
                         "1.048576e+06 1.2345675e+06 1e+21 +Inf".split())
        self.assertEqual(list(buckets(text, "sizes")), ["1.099511627776e+12", "+Inf"])
        self.assertIn("1", buckets(exporter.text(), "ratio"))

    def test_no_family_takes_a_name_that_another_reserves(self):
        exporter = self.serve()
        self.worker("add files_total a 1", "add files_created_total a 2", "add jobs_total a 3",
                    "gauge jobs_created sum 4", "bounded sizes 9 1", "gauge sizes_created sum 5",
                    "bounded rows 9 1", "add rows_created_total a 6", "real drift -1")
        text = self.openmetrics(exporter)
        suffixes = {"counter": ["_total", "_created"],
                    "histogram": ["_bucket", "_sum", "_count", "_created"]}
        types = dict(re.findall(r"# TYPE (\w+) (\w+)", text))
        names = [name + suffix for name, kind in types.items()
                 for suffix in ["", *suffixes.get(kind, [])]]
        self.assertEqual(sorted(names), sorted(set(names)))
        self.assertEqual([types[name] for name in ("files", "rows", "drift_sum")],
                         ["counter", "histogram", "unknown"])

        def ours(page):
            return sorted((series.split("{")[0], value) for series, value in samples(page).items()
                          if not series.startswith(("tare_", "process_")))
        self.assertEqual(ours(text), ours(exporter.text()))

    def test_series_that_differ_only_in_an_empty_label_are_one(self):
        exporter = self.serve()
        self.worker("add-bare rows_total 1")
        self.worker("add-empty rows_total 20", "add rows_total a 300")
        self.worker("add-empty rows_total 4000", program="other")
        self.assertEqual({series: value for series, value in exporter.scrape().items()
                          if series.startswith("rows_total")},
                         {'rows_total{program="app"}': 21, 'rows_total{program="app",key="a"}': 300,
                          'rows_total{program="other",key=""}': 4000})


if __name__ == "__main__":
    unittest.main()
