package tare

import (
	"math"
	"runtime"
	"sort"
	"sync/atomic"

	"tare.example/tare.git/bindings/go/internal/native"
)

func (s *series) set(value uint64) {
	if s.gauge.Words != nil {
		atomic.StoreUint64(word(s.gauge.Words, cellValue), value)
	} else {
		native.Set(s.kind, s.id, value)
	}
	runtime.KeepAlive(s)
}

// Gauge is an int64 that goes up and down, and wraps as one does.
type Gauge struct{ series }

// NewGauge returns the Gauge of that name, and makes it if it is new.
func NewGauge(name, help string, options ...Option) *Gauge {
	return NewGaugeVec(name, help, nil, options...).With()
}

// NewGaugeVec is NewGauge with labels.
func NewGaugeVec(name, help string, labels []string, options ...Option) *Vec[Gauge] {
	return newVec[Gauge](native.Gauge, name, help, labels, options)
}

// Set replaces the value.
func (g *Gauge) Set(value int64) { g.set(uint64(value)) }

// Add adds an amount, which may be negative.
func (g *Gauge) Add(amount int64) {
	if g.gauge.Words != nil {
		atomic.AddUint64(word(g.gauge.Words, cellValue), uint64(amount))
	} else {
		native.Record(g.kind, g.id, uint64(amount))
	}
	runtime.KeepAlive(g)
}

// Inc adds 1.
func (g *Gauge) Inc() { g.Add(1) }

// Dec subtracts 1.
func (g *Gauge) Dec() { g.Add(-1) }

// Value returns the value.
func (g *Gauge) Value() int64 { return int64(native.Get(g.kind, g.id)) }

// FloatGauge holds any float64, NaN and the infinities too.
type FloatGauge struct{ series }

// NewFloatGauge returns the FloatGauge of that name, and makes it if it is new.
func NewFloatGauge(name, help string, options ...Option) *FloatGauge {
	return NewFloatGaugeVec(name, help, nil, options...).With()
}

// NewFloatGaugeVec is NewFloatGauge with labels.
func NewFloatGaugeVec(name, help string, labels []string, options ...Option) *Vec[FloatGauge] {
	return newVec[FloatGauge](native.FloatGauge, name, help, labels, options)
}

// Set replaces the value.
func (g *FloatGauge) Set(value float64) { g.set(math.Float64bits(value)) }

// Add adds an amount, which may be negative.
func (g *FloatGauge) Add(amount float64) {
	if g.gauge.Words == nil {
		native.Record(g.kind, g.id, math.Float64bits(amount))
		return
	}
	for value := word(g.gauge.Words, cellValue); ; {
		old := atomic.LoadUint64(value)
		if atomic.CompareAndSwapUint64(value, old, math.Float64bits(math.Float64frombits(old)+amount)) {
			break
		}
	}
	runtime.KeepAlive(g)
}

// Value returns the value.
func (g *FloatGauge) Value() float64 { return math.Float64frombits(native.Get(g.kind, g.id)) }

// SetInfo makes a series such as build_info{version="2.1"}: a gauge that is 1, and that stays 1
// when a program's processes are merged.
func SetInfo(name, help string, labels map[string]string) error {
	var names, values []string
	for label := range labels {
		names = append(names, label)
	}
	sort.Strings(names)
	for _, label := range names {
		values = append(values, labels[label])
	}
	gauge := NewGaugeVec(name, help, names, MergeMax()).With(values...)
	gauge.Set(1)
	return gauge.Err()
}

// GaugeHistogram is the distribution of things that exist now. It needs Bounds.
type GaugeHistogram struct{ series }

// NewGaugeHistogram returns the GaugeHistogram of that name, and makes it if it is new.
func NewGaugeHistogram(name, help string, options ...Option) *GaugeHistogram {
	return NewGaugeHistogramVec(name, help, nil, options...).With()
}

// NewGaugeHistogramVec is NewGaugeHistogram with labels.
func NewGaugeHistogramVec(name, help string, labels []string, options ...Option) *Vec[GaugeHistogram] {
	return newVec[GaugeHistogram](native.GaugeHistogram, name, help, labels, options)
}

// Observe replaces the distribution with that of the values.
func (h *GaugeHistogram) Observe(values []uint64) { native.GaugeHistogramObserve(h.id, values) }

// Set replaces it with a count for each bucket, which is one more than there are bounds.
func (h *GaugeHistogram) Set(counts []uint64) error {
	if h.err != nil {
		return h.err
	}
	return native.GaugeHistogramSet(h.id, counts)
}
