package tare

import (
	"io"
	"runtime"
	"sync"

	"tare.example/tare.git/bindings/go/internal/native"
)

// Snapshot is all that a process or a program has measured so far.
type Snapshot struct {
	mu     sync.Mutex
	handle native.Handle
}

// Series has Name, Help, Kind and Labels. A counter or gauge has its value in Float, and exactly in
// Uint or Int. A distribution has Count and Buckets. A Histogram, and a Timer in nanoseconds, also
// has Sum and Max; the sum of a FloatHistogram is Float.
type Series = native.Series

// Bucket has Upper, its greatest value, and its own Count.
type Bucket = native.Bucket

// Kind says which instrument a Series is of.
type Kind = native.Kind

// The kinds. Only other languages and the probes make a KindUintGauge.
const (
	KindCounter        = native.Counter
	KindFloatCounter   = native.FloatCounter
	KindGauge          = native.Gauge
	KindUintGauge      = native.UintGauge
	KindFloatGauge     = native.FloatGauge
	KindHistogram      = native.Histogram
	KindFloatHistogram = native.FloatHistogram
	KindTimer          = native.Timer
	KindGaugeHistogram = native.GaugeHistogram
	KindInFlight       = native.InFlight
)

// Format is a snapshot's text.
type Format uint32

// The formats. OpenMetricsNative gives gauge histograms OpenMetrics' own type.
const (
	JSON Format = iota
	Prometheus
	OpenMetrics
	OpenMetricsNative
)

// TakeSnapshot copies this process's figures. It holds up nothing that records.
func TakeSnapshot() (*Snapshot, error) { return newSnapshot(native.SnapshotTake()) }

// ReadSegment reads the process of a segment file, live or dead.
func ReadSegment(path string) (*Snapshot, error) {
	return newSnapshot(native.SnapshotReadSegment(path))
}

// ReadProcess reads a process in the segment folder.
func ReadProcess(pid int) (*Snapshot, error) { return newSnapshot(native.SnapshotReadProcess(pid)) }

// ReadProgram sums a program's processes; "" stands for this one's.
func ReadProgram(name string) (*Snapshot, error) {
	return newSnapshot(native.SnapshotReadProgram(name))
}

func newSnapshot(handle native.Handle, err error) (*Snapshot, error) {
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{handle: handle}
	runtime.SetFinalizer(snapshot, (*Snapshot).Close)
	return snapshot, nil
}

// Close frees the snapshot's memory, which the collector does not see and would free only late.
func (s *Snapshot) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	native.SnapshotFree(s.handle)
	s.handle = nil
}

// Series returns a copy of every series.
func (s *Snapshot) Series() []Series {
	s.mu.Lock()
	defer s.mu.Unlock()
	return native.SnapshotSeries(s.handle)
}

// Quantile returns the nearest-rank quantile, for a fraction from 0 to 1, of the histogram or timer
// at that index of Series. It is not ok without a sample.
func (s *Snapshot) Quantile(index int, fraction float64) (value float64, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return native.SnapshotQuantile(s.handle, index, fraction)
}

// Write writes the snapshot as text.
func (s *Snapshot) Write(w io.Writer, format Format) error {
	s.mu.Lock()
	if s.handle == nil {
		s.mu.Unlock()
		return errClosed
	}
	text, err := native.SnapshotText(s.handle, uint32(format))
	s.mu.Unlock()
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}
