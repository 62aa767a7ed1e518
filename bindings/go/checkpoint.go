package tare

import (
	"time"

	"tare.example/tare.git/bindings/go/internal/native"
)

// Checkpoint records what it costs to capture state from a device, and to restore it.
type Checkpoint struct{ probe }

// Operation is the direction of a checkpoint.
type Operation uint32

// The operations.
const (
	Capture Operation = iota
	Restore
)

// Phase is a part of the host's work for an operation. Phases may overlap.
type Phase uint32

// The phases.
const (
	PhasePrepareClaim Phase = iota
	PhaseEncodeSubmit
	PhaseFenceRecovery
	PhasePublication
)

// CachePhase is a part of the cache's work.
type CachePhase uint32

// The cache's phases.
const (
	CacheMaintenance CachePhase = iota
	CacheReplacementDrop
	CacheEvictionDrop
	CacheIndexPublication
	CacheAbandonedRecovery
)

// Answer is what a backend said when it was asked how long an operation took.
type Answer uint32

// The answers.
const (
	AnswerNone Answer = iota
	AnswerMeasured
	AnswerNotRequested
	AnswerBackendUnsupported
	AnswerBackendMeasurementFailed
	AnswerDurationOverflow
)

// Receipt says how one transfer ended. The zero value says that timing was off.
type Receipt struct {
	Timing    bool // the program wanted it timed
	Succeeded bool // it is known to have completed
	Answer    Answer
	Elapsed   time.Duration // by the device's own clock, with AnswerMeasured
}

type (
	// CheckpointSnapshot has Capture, Restore, and Cache (by CachePhase).
	CheckpointSnapshot = native.CheckpointSnapshot
	// OperationSnapshot has Phases (by Phase), Submitted, Indeterminate and Device.
	OperationSnapshot = native.OperationSnapshot
	// Durations has Samples, TotalNs and MaxNs.
	Durations = native.Durations
)

// NewCheckpoint returns the recorder of that name, and makes it if it is new.
func NewCheckpoint(name string) *Checkpoint {
	handle, err := native.CheckpointNew(name)
	return &Checkpoint{probe{handle: handle, err: noted(err)}}
}

// Release undoes NewCheckpoint. Once all of a name's are undone its series go, so don't release a
// recorder that `tare run` should see at exit.
func (c *Checkpoint) Release() { c.release(native.CheckpointRelease) }

// RecordPhase records one sample of a phase.
func (c *Checkpoint) RecordPhase(operation Operation, phase Phase, d time.Duration) {
	c.use(func(h native.Handle) { native.CheckpointPhase(h, uint32(operation), uint32(phase), nanoseconds(d)) })
}

// RecordCache records one sample of a cache's phase.
func (c *Checkpoint) RecordCache(phase CachePhase, d time.Duration) {
	c.use(func(h native.Handle) { native.CheckpointCache(h, uint32(phase), nanoseconds(d)) })
}

type observer func(time.Duration)

func (o observer) Observe(d time.Duration) { o(d) }

// BeginPhase starts a timing for RecordPhase.
func (c *Checkpoint) BeginPhase(operation Operation, phase Phase) Timing {
	return Timing{observer(func(d time.Duration) { c.RecordPhase(operation, phase, d) }), time.Since(started)}
}

// BeginCache starts a timing for RecordCache.
func (c *Checkpoint) BeginCache(phase CachePhase) Timing {
	return Timing{observer(func(d time.Duration) { c.RecordCache(phase, d) }), time.Since(started)}
}

// RecordSubmitted counts a transfer whose copies the device accepted.
func (c *Checkpoint) RecordSubmitted(operation Operation, bytes, commands uint64) {
	c.use(func(h native.Handle) { native.CheckpointSubmitted(h, uint32(operation), bytes, commands) })
}

// RecordIndeterminate counts one for which that is not known.
func (c *Checkpoint) RecordIndeterminate(operation Operation, bytes, commands uint64) {
	c.use(func(h native.Handle) { native.CheckpointIndeterminate(h, uint32(operation), bytes, commands) })
}

// RecordReceipt takes each transfer's final receipt. A negative time is a failed measurement.
func (c *Checkpoint) RecordReceipt(operation Operation, r Receipt) {
	if r.Answer == AnswerMeasured && r.Elapsed < 0 {
		r.Answer = AnswerBackendMeasurementFailed
	}
	c.use(func(h native.Handle) {
		native.CheckpointReceipt(h, uint32(operation), r.Timing, r.Succeeded, uint32(r.Answer), nanoseconds(r.Elapsed))
	})
}

// Snapshot returns one instant's figures since the last Reset.
func (c *Checkpoint) Snapshot() (snapshot CheckpointSnapshot, err error) {
	err = c.try(func(h native.Handle) error { snapshot = native.CheckpointRead(h); return nil })
	return
}

// Reset clears what snapshots show. Exported series are not reset.
func (c *Checkpoint) Reset() { c.use(native.CheckpointReset) }
