"""CSV as people and spreadsheets save it."""
import unittest

from imported import ImportTest, by_cell, walls

CLEAN = {"a": [{"wall_seconds": 1234.5, "rows": 7}], "b c": [{"wall_seconds": 0.25, "rows": 12000}]}


class Csv(ImportTest):
    def times(self, *dates):
        found = self.read("time,rows\n" + "".join(f'"{date}",1\n' for date in dates))
        return [trial["outcome"]["notes"]["time"] for trial in found["trials"]]

    def test_columns_become_cells_notes_and_metrics_in_base_units(self):
        found = self.sample("samples.csv")
        self.assertEqual(by_cell(found), {
            "put, sync": [{"wall_seconds": 0.25, "rows_per_second": 12500,
                           "latency_seconds": 0.0015},
                          {"wall_seconds": 1.125, "rows_per_second": 1234567.5}],
            "scan größe": [{"wall_seconds": 2, "rows_per_second": 980,
                            "latency_seconds": 0.02025}]})
        self.assertEqual(found["trials"][2]["outcome"]["notes"],
                         {"time": "2026-04-02T00:00:00Z", "revision": "1234567", "host": "bench-2"})
        self.assertEqual(found["metrics"]["rows_per_second"]["better"], "higher")

    def test_other_ways_to_save_a_table_give_the_same_values(self):
        for text in ('cell,wall_seconds,rows\na,1234.5,7\nb c,0.25,12000',
                     'cell;wall_seconds;rows\na;1234,5;7\nb c;0,25;12000\n',
                     'sep=;\ncell;wall_seconds;rows\na;1.234,5;7\nb c;0,25;12.000\n',
                     'cell\twall_seconds\trows\na\t1\u202f234,5\t7\nb c\t2,5E-01\t12 000\n',
                     'cell,wall_seconds,rows\na,"1,234.5",7\nb c,.25,"12,000"\n',
                     'CELL, Wall Seconds, ROWS\n a , 1234.5, 7\n"b c", 0.25, 12000\n',
                     'Nightly run,,\nRuns,2,\n,,\n'
                     'cell,wall,rows\n\na,1234.5,7\n,,\nb c,0.25,12000\n',
                     '# nightly\n,name,wall,rows,\n0,a,1234.5,7,\n1,b c,0.25,12000,\n',
                     'cell,wall,rows\na,1234.5,7\ncell,wall,rows\nb c,0.25,12000\n'
                     'Total,1235,12007\n',
                     'Benchmark,Time (ms),Rows\na,1234500,7\nb c,250,12000\n',
                     'cell,time,rows\na,1234.5 s,7\nb c,250ms,12000\n',
                     'cell|wall|rows\n---|---|---\na|1234.5|7\nb c|0.25|12000\n',
                     '| cell | wall | rows |\n|:--|--:|--:|\n| a |1234.5|7|\n|b c|0.25|12000|\n',
                     'cell,wall,rows\na,1234.5,7\n# cold, then warm\nb c,0.25,12000\n'
                     'Total,1235,12007\nAverage,617,6003\n',
                     'cell,wall_ns,rows\na,1234500000000,7\nb c,250000000,12000\n'):
            with self.subTest(text=text):
                self.assertEqual(self.cells(text), CLEAN)

    def test_a_heading_in_words_is_the_same_metric(self):
        self.assertEqual(self.cells("Load Accepted,cacheHits\n1,2\n"),
                         {"default": [{"load_accepted": 1, "cacheHits": 2}]})

    def test_a_share_of_the_cpu_is_no_time(self):
        self.assertEqual(self.cells("cell,CPU\na,50%\n"), {"a": [{"cpu_fraction": 0.5}]})

    def test_one_column_is_a_table(self):
        self.assertEqual(self.cells("My runs\nwall\n1.5\n2\n"), {"default": walls(1.5, 2)})

    def test_what_is_no_number_is_absent_and_never_0(self):
        for word in ("", "NA", "n/a", "NaN", "-inf", "-", "#DIV/0!", "#REF!"):
            found = self.read(f"wall,rows\n{word},1\n2,3\n")
            self.assertEqual(by_cell(found)["default"][0], {"rows": 1})
            self.assertIn("absent", found["metrics"]["wall_seconds"])

    def test_a_side_column_gives_both_sides_to_judge(self):
        self.write("sides.csv", "side,wall\n" + "".join(
            f"Reference,{10 + i}\ncandidate,{30 + i}\n" for i in range(6)))
        self.tare("judge", "sides.csv", "--budget", "wall=5%", code=1)

    def test_date_spellings(self):
        spellings = ["2026-03-14T09:30:00+01:00", "2026-03-14 08:30", "2026/03/14 08:30:00.5",
                     "2026-03-14 10:30:00 +0200", "2026-03-14 08:30:00 UTC", "14.03.2026 08:30",
                     "3/14/2026 8:30 AM", "14 March 2026 08:30", "Mar 14, 2026, 8:30:00 AM",
                     "Sat, 14 Mar 2026 08:30:00 GMT", "Sat Mar 14 03:30:00 2026 -0500",
                     "20260314T083000Z", "1773477000", "1773477000000"]
        self.assertEqual(self.times(*spellings), ["2026-03-14T08:30:00Z"] * len(spellings))
        unquoted = self.read("Title\ntime,rows\n2026-03-14 10:30:00 +0200,1\n")
        self.assertEqual(unquoted["started_at"], "2026-03-14T08:30:00Z")

    def test_other_dates_of_the_column_say_whether_the_day_is_first(self):
        self.assertEqual(self.times("01/02/2026", "13/02/2026")[0], "2026-02-01T00:00:00Z")
        self.assertEqual(self.times("01/02/2026", "02/13/2026")[0], "2026-01-02T00:00:00Z")

    def test_what_is_ambiguous_or_damaged_is_refused_by_line_and_cause(self):
        for text, line, cause in (
                ('cell,rows\na,5\nb,"1,234"\n', 3, "ambiguous"),
                ("cell;rows\na;5\nb;1.234\n", 3, "ambiguous"),
                ("time,rows\n2026-01-01,1\n01/02/2026,2\n", 3, "day or its month"),
                ("time,rows\n2026-02-30,1\n", 2, "no date"),
                ("time,rows\n0.25,1\n", 2, "time (ms)"),
                ("cell,rows\na,1\nb,2\nc,about 3\n", 4, '"about 3" under "rows"'),
                ("cell,rows\na,1\nb,2,5\n", 3, "3 fields"),
                ("cell,rows,wall\na,1,2\nb,2", 3, "cut short"),
                ('cell,rows\na,1\n"b,2\nc,3\n', 3, "never closed"),
                ("side,rows\nleft,1\n", 2, "reference or candidate"),
                ("cell,cost\na,1 ms\nb,2\n", 3, "has no unit"),
                ("wall_seconds\n50%\n", 2, "another unit"),
                ("wall,Wall (ms)\n1,2\n", 1, "two columns"),
                ("cell,low,high,unit\na,1,2,ms\n", 1, "which column the units"),
                ("cell,,rows\na,1,2\n", 1, "no name")):
            with self.subTest(text=text):
                self.refuses(text, f"a.csv:{line}: ", cause, name="a.csv")
        self.refuses("1,2\n3,4\n", "no header", name="a.csv")

    def test_text_that_tells_rows_apart_names_their_cells(self):
        for text, names in (
                ("engine,wall\na,1\nb,2\na,3\n", ["a", "b"]),
                ("revision,engine,wall\nr,a,1\nr,b,2\n", ["a", "b"]),
                ("time,engine,wall\n2026-01-01,a,1\n2026-01-02,b,2\n2026-01-03,a,1\n", ["a", "b"]),
                ("name,cache,wall\nput,cold,1\nput,warm,2\n", ["put/cache=cold", "put/cache=warm"]),
                ("Method,Job,Kind,Mean\nPut,x,w,2 ns\nGet,x,r,3 ns\n", ["Put", "Get"]),
                ("op,db,wall\nput,a,1\nput,b,1\nget,a,1\n", ["put/db=a", "put/db=b", "get/db=a"]),
                ("name,kind,wall\nput,write,1\nget,read,2\nput,write,3\n", ["put", "get"]),
                ("side,build,wall\nold,a,1\nnew,b,2\n", ["default"]),
                ("revision,engine,wall\nr,a,1\ns,b,2\n", ["default"]),
                ("time,author,wall\n2026-01-01,a,1\n2026-01-02,b,2\n", ["default"]),
                ("rep,rows,wall\n1,517,1\n2,498,2\n3,530,1\n", ["default"])):
            with self.subTest(text=text):
                self.assertEqual(list(self.cells(text)), names)

    def test_what_may_tell_rows_apart_is_refused_with_the_flag_that_settles_it(self):
        for text, column, names in (
                ("name,wall,Threads\nput,1,1\nput,2,3\n", "threads",
                 ["put/threads=1", "put/threads=3"]),
                ("fanout,wall\n3,1\n7,2\n3,1\n7,2\n", "fanout", ["fanout=3", "fanout=7"]),
                ("op,rows,wall\nput,10,1\nput,100,2\nget,10,1\n", "rows",
                 ["put/rows=10", "put/rows=100", "get/rows=10"]),
                ("note,wall\ncold,1\nwarm,2\n", "note", ["cold", "warm"])):
            with self.subTest(text=text):
                self.refuses(text, "input:1: ", f"--by {column},", "--by none")
                self.assertEqual(list(self.cells(text, "--by", column)), names)
                self.assertEqual(len(self.cells(text, "--by", "none")), 1)
        self.assert_refused(["convert", "input", "--by", "nte"], 'did you mean "note"')

    def test_each_command_that_reads_csv_takes_its_columns(self):
        for name, slow in (("old", 1), ("new", 10)):
            self.write(name, "threads,wall\n" + "".join(
                f"{threads},{threads * (slow if threads == 1 else 1) + run / 1000}\n"
                for threads in (1, 20, 40) for run in range(8)))
        self.tare("judge", "old", "new", "--by", "threads", "--budget", "wall=5%", code=1)
        self.tare("compare", "--by", "threads", "cat old", "cat new", code=1)
        self.tare("history", "add", "old", "--by", "threads", "--revision", "a")

    def test_a_spreadsheets_count_of_days_is_a_date(self):
        found = self.read("Date;rows\n46082;1\n46082,5;2\n")
        self.assertEqual([trial["outcome"]["notes"]["time"] for trial in found["trials"]],
                         ["2026-03-01T00:00:00Z", "2026-03-01T12:00:00Z"])
        self.refuses("date,rows\n17,1\n", "input:2: ", "no date")

    def test_only_a_word_for_success_makes_a_sample(self):
        for column, good, bad in (("status", "OK", ("crash", "OOM", "137", "500", "n/a")),
                                  ("status", "0", ("255",)), ("status", "true", ("0",)),
                                  ("status", "200", ("503", "0")), ("Exit Code", "0", ("139", "")),
                                  ("success", "true", ("false", "0")), ("error", "", ("no space",)),
                                  ("result", "pass", ("hung",)), ("timed_out", "0", ("1",))):
            for word in bad:
                with self.subTest(column=column, word=word):
                    sample, failure = self.cells(f"wall,{column}\n2,{good}\n1,{word}\n")["default"]
                    self.assertEqual(sample, {"wall_seconds": 2})
                    self.assertIn(word, str(failure) if isinstance(failure, str) else None)
        self.assertEqual(self.cells("wall,failed,oom,result\n2,17,0,af31\n"),
                         {"default": [{"wall_seconds": 2, "failed": 17, "oom": 0}]})

    def judge_rows(self, header, old, new, code):
        """The new rows are ten times as fast."""
        for name, wall, field in (("old", "1.0", old), ("new", "0.1", new)):
            self.write(name, f"wall,{header}\n" + "".join(f"{wall}{run},{field}\n"
                                                          for run in range(10)))
        return self.tare("judge", "old", "new", "--budget", "wall=5%", code=code).stdout

    def test_an_empty_status_is_a_failure_where_other_rows_say_ok(self):
        self.assertEqual(self.cells("wall,status\n2,ok\n1,\n")["default"][1], "status is empty")
        self.assertEqual(self.cells("wall,status\n2,\n1,crash\n")["default"],
                         [{"wall_seconds": 2}, "crash"])

    def test_a_file_of_failures_alone_is_no_fast_one(self):
        for column, good, bad in (
                ("State", "COMPLETED", ("FAILED", "TIMEOUT", "OUT_OF_MEMORY", "CANCELLED by 7")),
                ("job_state", "done", ("NODE_FAIL",)), ("ExitCode", "0:0", ("0:9",)),
                ("Exitval", "0", ("1",)), ("Signal", "0", ("9",)), ("errno", "0", ("12",)),
                ("responseCode", "200", ("500",)), ("http_code", "304", ("000", "0", "")),
                ("error_code", "0", ("5", "E_FULL")), ("is_success", "true", ("false", "0")),
                ("curl_exit", "0", ("7",)), ("aborted", "0", ("1",)),
                ("Exit code (0=ok)", "0", ("1",)),
                ("bench_rc", "0", ("1",)), ("completed", "1", ("0",)), ("result", "sat", ("OOM",)),
                ("error", "<nil>", ("EOF",)), ("oom_killed", "0", ("1",)),
                ("done", "1.0", ("0.0",)),
                ("isSuccess", "1", ("0",)), ("conclusion", "success", ("failure", "skipped"))):
            with self.subTest(column):
                self.assertNotIn("Warning", self.judge_rows(column, good, good, code=0))
                for word in bad:
                    self.assertIn("failed", self.judge_rows(column, good, word, code=1))

    def test_what_may_mark_a_failure_is_pointed_out(self):
        for column, old, new in (("state", "COMPLETED", "WEDGED"), ("ending", "fine", "crashed"),
                                 ("code", "0", "139"), ("correct", "true", "false"),
                                 ("pass", "1", "0"), ("checksum_ok", "1", "0"),
                                 ("result", "0", "1"), ("http", "200", "500"),
                                 ("response", "200", "503"), ("grpc_status", "0", "14"),
                                 ("result", "0", "139"), ("stderr", "", "Segmentation fault")):
            self.assertIn(f'"{new}" under "{column}"', self.judge_rows(column, old, new, code=0))
        self.assertEqual(self.cells("wall,state\n2,cold\n1,warm\n2,cold\n1,warm\n"),
                         {"cold": walls(2, 2), "warm": walls(1, 1)})
        self.assertEqual(self.cells("wall,http_code\n2,200\n1,404\n", "--by", "http_code"),
                         {"http_code=200": walls(2), "http_code=404": walls(1)})

    def test_a_placeholder_is_no_time(self):
        for column, word in (("wall_seconds", "-1"), ("wall_seconds", "0"), ("load_ms", "-1"),
                             ("elapsed_ms", "0.00")):
            self.write("old", f"{column}\n" + "".join(f"1.0{run}\n" for run in range(10)))
            self.write("new", f"{column}\n1.00\n1.01\n1.02\n" + f"{word}\n" * 10)
            self.assertIn("10 of the candidate's 13",
                          self.tare("judge", "old", "new", "--budget", f"{column}=5%",
                                    code=1).stdout)
        for column, times, warns in (("wall_seconds", [0, 0.01, 0.03], True),
                                     ("wall_seconds", [0, 0], True),
                                     ("load_seconds", [0, 1.01, 1.02], True),
                                     ("sys_seconds", [0, 0.0031, 0.004], False),
                                     ("offset_seconds", [-1, 0, 0.4, 0.5], False)):
            found = self.read(f"{column}\n" + "".join(f"{time}\n" for time in times))
            self.assertEqual(by_cell(found), {"default": [{column: time} for time in times]})
            self.assertEqual("taken as measured" in str(found.get("warnings")), warns)

    def test_times_that_are_mostly_missing_never_pass(self):
        self.write("old", "wall,rows\n" + "".join(f"{1 + run / 1000},1\n" for run in range(28)))
        for word, gaps, code in (("", 20, 1), ("inf", 20, 1), ("inf", 5, 1), ("", 1, 0)):
            self.write("new", "wall,rows\n" + "".join(
                f"{word if run < gaps else 1 + run / 1000},1\n" for run in range(28)))
            done = self.tare("judge", "old", "new", "--budget", "wall=5%", code=code)
            self.assertIn(f"{gaps} of the candidate's 28", done.stdout + done.stderr)
        self.refuses("wall\n" + "\n" * 20 + "1\n" * 8, "input:1: 20 of the 28 lines")
        self.assertEqual(self.cells("wall\n\n" + "1\n\n" * 8), {"default": walls(1) * 8})

    def test_a_first_row_with_no_number_is_no_header(self):
        for header, word in (("name,rows", "NaN"), ("Command,rows", "n/a"), ("rows,Name", "")):
            with self.subTest(header=header):
                rows = [("a", word), ("b", "2")]
                lines = [",".join(row if word else reversed(row)) for row in rows]
                self.assertEqual(self.cells("\n".join([header, *lines])),
                                 {"a": [{}], "b": [{"rows": 2}]})
        self.assertEqual(self.cells("rows\nNaN\n2\n"), {"default": [{}, {"rows": 2}]})
        self.refuses("name,wall\na,timeout\nb,2\n", "input:2", '"timeout" under "wall"')

    def test_a_first_row_that_names_a_metric_is_no_header(self):
        self.refuses("cell,metric,value\na,wall,about 1\na,wall,2\n", "input:2", "about 1")

    def test_what_may_be_data_above_the_header_is_pointed_out(self):
        for text in ("test,rows\na,timeout\nb,2\n", "x,y\n1,2\n3,4\nx,y,z\n5,6,7\n"):
            self.assertIn("all above it is left out", self.read(text)["warnings"][0])
        self.assertFalse(self.read("Nightly, 2026\ncell,wall,rows\na,1,2\n").get("warnings"))

    def test_a_column_of_figures_that_is_kept_as_text_is_pointed_out(self):
        for fields in (("0:01:23", "0:01:23", "0:01:23"), ("5", "hung", "hung")):
            text = "cell,rows,cost\n" + "".join(f"a,1,{field}\n" for field in fields)
            self.assertIn('"cost" is kept as text', self.read(text)["warnings"][0])

    def test_a_column_of_units_converts_each_row(self):
        self.assertEqual(
            self.cells("name,value,unit,rows\na,990,µs,1\na,1.01,ms,1\nb,3,ops/ms,1\nb,4,hits,1\n"),
            {"a": [{"wall_seconds": 0.00099, "rows": 1}, {"wall_seconds": 0.00101, "rows": 1}],
             "b": [{"ops_per_second": 3000, "rows": 1}, {"hits": 4, "rows": 1}]})
        self.assertEqual(self.cells("cell,Latency,Units\na,2,ms\na,3,ticks\n"),
                         {"a": [{"latency_seconds": 0.002}, {"latency_ticks": 3}]})

    def test_a_column_of_metrics_names_each_row(self):
        self.assertEqual(
            self.cells("cell,metric,value,unit\na,wall,2,ms\na,RSS,1,KiB\na,rows,7,\n"),
            {"a": [{"wall_seconds": 0.002}, {"peak_rss_bytes": 1024}, {"rows": 7}]})
        self.assertEqual(self.cells("metric,value\nwall_ms,2\nrows,7\n"),
                         {"default": [{"wall_seconds": 0.002}, {"rows": 7}]})

    def test_a_row_that_failed_is_no_sample(self):
        self.assertEqual(self.cells("status,wall\nok,2\nFAILED,0\nskipped,0\n"),
                         {"default": [*walls(2), "FAILED", "skipped"]})
        self.assertEqual(self.cells("failure,wall\nFALSE,2\n0,3\nTRUE,0\n"),
                         {"default": [*walls(2, 3), "TRUE"]})

    def test_another_tools_table_of_aggregates_is_refused_with_the_way_out(self):
        self.refuses("name,iterations,real_time,time_unit,error_occurred\nBM_a_cv,3,0.1,ns,\n",
                     "--benchmark_format=json")
        self.refuses('"Benchmark","Score","Score Error (99.9%)","Unit"\n"a",1,2,"ops/s"\n',
                     "-rf json")


if __name__ == "__main__":
    unittest.main()
