package tare

import (
	"math"
	"time"

	"tare.example/tare.git/bindings/go/internal/native"
)

// Histogram has quantiles within 1%, and an exact count, sum and maximum.
type Histogram struct{ series }

// NewHistogram returns the Histogram of that name, and makes it if it is new.
func NewHistogram(name, help string, options ...Option) *Histogram {
	return NewHistogramVec(name, help, nil, options...).With()
}

// NewHistogramVec is NewHistogram with labels.
func NewHistogramVec(name, help string, labels []string, options ...Option) *Vec[Histogram] {
	return newVec[Histogram](native.Histogram, name, help, labels, options)
}

// Observe records a value.
func (h *Histogram) Observe(value uint64) { h.observe(value) }

// ObserveN records it n times.
func (h *Histogram) ObserveN(value, n uint64) { native.RecordWeighted(h.kind, h.id, value, n) }

// FloatHistogram is a Histogram of float64 values.
type FloatHistogram struct{ series }

// NewFloatHistogram returns the FloatHistogram of that name, and makes it if it is new.
func NewFloatHistogram(name, help string, options ...Option) *FloatHistogram {
	return NewFloatHistogramVec(name, help, nil, options...).With()
}

// NewFloatHistogramVec is NewFloatHistogram with labels.
func NewFloatHistogramVec(name, help string, labels []string, options ...Option) *Vec[FloatHistogram] {
	return newVec[FloatHistogram](native.FloatHistogram, name, help, labels, options)
}

// Observe leaves out NaN and the infinities, and counts them in tare_rejected_total.
func (h *FloatHistogram) Observe(value float64) { h.observe(math.Float64bits(value)) }

// Timer is a Histogram of durations, which exports in seconds.
type Timer struct{ series }

// NewTimer returns the Timer of that name, and makes it if it is new.
func NewTimer(name, help string, options ...Option) *Timer {
	return NewTimerVec(name, help, nil, options...).With()
}

// NewTimerVec is NewTimer with labels.
func NewTimerVec(name, help string, labels []string, options ...Option) *Vec[Timer] {
	return newVec[Timer](native.Timer, name, help, labels, options)
}

// Observe records a duration, and a negative one as 0.
func (t *Timer) Observe(d time.Duration) { t.observe(nanoseconds(d)) }

// ObserveN records it n times.
func (t *Timer) ObserveN(d time.Duration, n uint64) {
	native.RecordWeighted(t.kind, t.id, nanoseconds(d), n)
}

// Begin starts a timing:
//
//	defer commits.Begin().End()
func (t *Timer) Begin() Timing { return Timing{t, time.Since(started)} }

// Timing is a timing that has begun. Drop it to record nothing.
type Timing struct {
	to    interface{ Observe(time.Duration) }
	began time.Duration
}

// End records the time since Begin, and returns it. Each call records.
func (t Timing) End() time.Duration {
	if t.to == nil {
		return 0
	}
	elapsed := time.Since(started) - t.began
	t.to.Observe(elapsed)
	return elapsed
}

// InFlight shows the ages of open requests, even while the process is hung.
type InFlight struct{ series }

// NewInFlight returns the InFlight of that name, and makes it if it is new.
func NewInFlight(name, help string, options ...Option) *InFlight {
	return NewInFlightVec(name, help, nil, options...).With()
}

// NewInFlightVec is NewInFlight with labels.
func NewInFlightVec(name, help string, labels []string, options ...Option) *Vec[InFlight] {
	return newVec[InFlight](native.InFlight, name, help, labels, options)
}

// Begin opens a request:
//
//	defer requests.Begin().End()
func (f *InFlight) Begin() Request { return Request{native.RequestBegin(f.id)} }

// Request is an open request.
type Request struct{ open native.Request }

// End closes the request. Ending it again does nothing.
func (r Request) End() { native.RequestEnd(r.open) }
