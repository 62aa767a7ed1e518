// Package prombridge joins tare and client_golang's registry, in either direction or both.
package prombridge

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	tare "tare.example/tare.git/bindings/go"
)

// The names that have crossed in each direction, so that none comes back.
var mirrored, collected sync.Map

// Mirror copies a registry's metrics into tare, under the same names.
//
// Counters and gauges stay what they are. A histogram's or summary's observations are gone, and
// made-up ones would give false quantiles. So it becomes NAME_count, NAME_sum, and either the
// cumulative NAME_bucket{upper_bound} or NAME{quantile}.
type Mirror struct {
	from prometheus.Gatherer
	mu   sync.Mutex
	// How to delete each series of this update and the last.
	now, before map[any]func()
	err         error
}

// NewMirror returns a mirror of a registry, such as prometheus.DefaultGatherer.
func NewMirror(from prometheus.Gatherer) *Mirror { return &Mirror{from: from} }

// Run updates at once and then at each interval, until ctx is done and once more then. It goes on
// after an error, and returns the first.
func (m *Mirror) Run(ctx context.Context, interval time.Duration) (first error) {
	if interval <= 0 {
		return fmt.Errorf("prombridge: the interval is %v, and must be above 0", interval)
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		last := ctx.Err() != nil
		if err := m.Update(); first == nil {
			first = err
		}
		if last {
			return first
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

// Update copies the present values, and deletes the series that the registry no longer has. After
// an error it has still copied all that it could. Call it before exit for `tare run` to see them.
func (m *Mirror) Update() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	families, err := m.from.Gather()
	m.before, m.now, m.err = m.now, map[any]func(){}, err
	for _, family := range families {
		if _, ours := collected.Load(family.GetName()); !ours {
			for _, metric := range family.Metric {
				m.copy(family, metric)
			}
		}
	}
	for instrument, remove := range m.before {
		if m.now[instrument] != nil {
			continue
		} else if err == nil {
			remove()
		} else {
			m.now[instrument] = remove // its collector may only have failed
		}
	}
	return m.err
}

// target names one series.
type target struct {
	name, help     string
	labels, values []string
}

func (t target) part(suffix string) target {
	t.name += suffix
	return t
}

func (t target) at(label string, value float64) target {
	t.labels = append(t.labels[:len(t.labels):len(t.labels)], label)
	t.values = append(t.values[:len(t.values):len(t.values)], strconv.FormatFloat(value, 'g', -1, 64))
	return t
}

func (m *Mirror) copy(family *dto.MetricFamily, metric *dto.Metric) {
	t := target{name: family.GetName(), help: family.GetHelp()}
	for _, label := range metric.Label {
		t.labels, t.values = append(t.labels, label.GetName()), append(t.values, label.GetValue())
	}
	switch {
	case metric.Counter != nil:
		m.counter(t, metric.Counter.GetValue())
	case metric.Gauge != nil:
		m.gauge(t, metric.Gauge.GetValue())
	case metric.Untyped != nil:
		m.gauge(t, metric.Untyped.GetValue())
	case metric.Summary != nil:
		m.totals(t, metric.Summary.GetSampleCount(), metric.Summary.GetSampleSum())
		for _, quantile := range metric.Summary.Quantile {
			m.gauge(t.at("quantile", quantile.GetQuantile()), quantile.GetValue())
		}
	case metric.Histogram != nil:
		count, buckets := metric.Histogram.GetSampleCount(), t.part("_bucket")
		m.totals(t, count, metric.Histogram.GetSampleSum())
		for _, bucket := range metric.Histogram.Bucket {
			m.counter(buckets.at("upper_bound", bucket.GetUpperBound()), float64(bucket.GetCumulativeCount()))
		}
		m.counter(buckets.at("upper_bound", math.Inf(1)), float64(count))
	}
}

func (m *Mirror) totals(t target, count uint64, sum float64) {
	m.counter(t.part("_count"), float64(count))
	if sum < 0 && m.err == nil {
		m.err = fmt.Errorf("prombridge: %s_sum is negative, which a counter can't be", t.name)
	}
	m.counter(t.part("_sum"), sum)
}

func (m *Mirror) counter(t target, total float64) {
	vec := tare.NewFloatCounterVec(t.name, t.help, t.labels, tare.ExactName())
	counter := vec.With(t.values...)
	counter.Mirror(total)
	m.keep(t, counter, vec.Delete)
}

func (m *Mirror) gauge(t target, value float64) {
	vec := tare.NewFloatGaugeVec(t.name, t.help, t.labels, tare.ExactName())
	gauge := vec.With(t.values...)
	gauge.Set(value)
	m.keep(t, gauge, vec.Delete)
}

func (m *Mirror) keep(t target, instrument interface{ Err() error }, remove func(...string) bool) {
	if err := instrument.Err(); err == nil {
		mirrored.Store(t.name, true)
		m.now[instrument] = func() { remove(t.values...) }
	} else if m.err == nil {
		m.err = err
	}
}
