//go:build cgo

package prombridge

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	tare "tare.example/tare.git/bindings/go"
)

func ownPage(t *testing.T) string {
	snapshot, err := tare.TakeSnapshot()
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	snapshot.Write(&page, tare.Prometheus)
	return page.String()
}

func expectLines(t *testing.T, page string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(page, "\n"+line+"\n") {
			t.Errorf("no %s in:\n%s", line, page)
		}
	}
}

func TestBothDirectionsAtOnce(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	hits := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "hits"}, []string{"route"})
	waits := prometheus.NewHistogram(prometheus.HistogramOpts{Name: "wait_seconds", Buckets: []float64{1}})
	sizes := prometheus.NewSummary(prometheus.SummaryOpts{Name: "size", Objectives: map[float64]float64{0.5: 0.01}})
	registry.MustRegister(hits, waits, sizes, prometheus.NewGoCollector(), Collector{})
	hits.WithLabelValues("/a").Add(2)
	hits.WithLabelValues("/gone").Add(1)
	waits.Observe(0.5)
	waits.Observe(2)
	sizes.Observe(7)
	tare.NewCounterVec("rows_total", "Rows.", []string{"table"}).With("t").Add(3)
	tare.NewTimer("commit", "", tare.DurationBounds(time.Second)).Observe(time.Second / 2)
	tare.NewInFlight("open", "").Begin()

	mirror := NewMirror(registry)
	if err := mirror.Update(); err != nil {
		t.Fatal(err)
	}
	expectLines(t, ownPage(t), `hits{route="/gone"} 1`)
	hits.WithLabelValues("/a").Add(2)
	hits.DeleteLabelValues("/gone")
	done, cancel := context.WithCancel(context.Background())
	cancel()
	if err := mirror.Run(done, time.Hour); err != nil {
		t.Fatal(err)
	}
	expectLines(t, ownPage(t), `hits{route="/a"} 4`, "wait_seconds_count 2", "wait_seconds_sum 2.5",
		`wait_seconds_bucket{upper_bound="1"} 1`, `wait_seconds_bucket{upper_bound="+Inf"} 2`, `size{quantile="0.5"} 7`)
	if strings.Contains(ownPage(t), "/gone") {
		t.Error("a deleted series stayed")
	}

	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	for _, family := range families {
		expfmt.MetricFamilyToText(&page, family)
	}
	expectLines(t, page.String(), `rows_total{table="t"} 3`, `commit_seconds_bucket{le="1"} 1`, `hits{route="/a"} 4`)
}
