// Package native makes libtare's calls with Go's types. Where there is no libtare, off.go has the
// same functions, which do nothing.
package native

import (
	"errors"
	"time"
	"unsafe"
)

var ErrOff = errors.New("tare: nothing is recorded, since this build has no libtare: " +
	"that needs CGO_ENABLED=1, and Linux on amd64 or arm64")

// Handle points to one of libtare's objects. Every call takes nil.
type Handle = unsafe.Pointer

// Kind is a tare_kind.
type Kind uint32

const (
	Counter Kind = iota + 1
	FloatCounter
	Gauge
	UintGauge
	FloatGauge
	Histogram
	Timer
	GaugeHistogram
	InFlight
	FloatHistogram
)

type FamilyOptions struct {
	Labels    []string
	Bounds    []uint64 // a float histogram's are bits
	MaxSeries int
	Merge     uint32
	ExactName bool
}

type Cell struct{ Words, held unsafe.Pointer }

type Request struct{ tracker, place, began uint64 }

type Heap struct{ Allocs, AllocBytes, HeldBytes, SampledPeakBytes uint64 }

// Series is one series of a snapshot.
type Series struct {
	Name, Help string
	Kind       Kind
	Labels     map[string]string
	// Of a counter or gauge: the one for its kind is exact, and Float is always set.
	// Float is also the sum of a float histogram.
	Uint  uint64
	Int   int64
	Float float64
	// Of a histogram, or of a timer in nanoseconds. The other distributions have only a Count.
	Count, Sum, Max uint64
	Buckets         []Bucket
}

// Bucket has its greatest value, and its own count.
type Bucket struct {
	Upper float64
	Count uint64
}

type OperatorSnapshot struct {
	ID                                          uint64
	Name, Backend                               string
	RowsIn, RowsOut, Batches                    uint64
	Elapsed                                     time.Duration
	BytesToDevice, BytesFromDevice, MemoryBytes uint64
}

type PlanNodeSnapshot struct {
	Depth                 int
	Name, Backend, Detail string
	HasOperator           bool
	OperatorID            uint64
}

type TierSnapshot struct{ Bytes, PeakBytes, CapacityBytes uint64 }

type EngineSnapshot struct {
	Operators                                          []OperatorSnapshot
	Tiers                                              [3]TierSnapshot
	Demotions, Promotions, SpilledBytes, ReloadedBytes uint64
	Plan                                               []PlanNodeSnapshot
}

type PlanNode struct {
	Depth                 int
	Name, Backend, Detail string
	RunsAs                Handle
}

// CheckpointSnapshot and its parts have the layout of tare_checkpoint_snapshot.
type CheckpointSnapshot struct {
	Capture, Restore OperationSnapshot
	Cache            [5]Durations
}

type OperationSnapshot struct {
	Phases                   [4]Durations
	Submitted, Indeterminate Copies
	Device                   DeviceExecution
}

type Durations struct{ Samples, TotalNs, MaxNs uint64 }

type Copies struct{ Samples, TotalBytes, MaxBytes, TotalCommands, MaxCommands uint64 }

type DeviceExecution struct {
	NotRequested, FailedOrUnproven                  uint64
	Measured                                        Durations
	NotReported, Unavailable, LastUnavailableReason uint64
}
