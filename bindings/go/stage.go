package tare

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

	"tare.example/tare.git/bindings/go/internal/native"
)

// Stage is one run of a step: what the whole process spends between its beginning and its end, in
// time, memory and disk. Runs of one name add up.
type Stage struct {
	id    uint64
	err   error
	start runtimeTotals
}

type stageKey struct{}

// BeginStage begins a stage, and returns a context that carries it. If ctx carries one already,
// the new one is named outer/inner. A name has no dot or control character.
//
// The beginning and the end each stop the world briefly to read exact heap figures, so a stage is
// for a step of a pipeline, and a Timer for a request.
func BeginStage(ctx context.Context, name string) (context.Context, *Stage) {
	id, err := native.StageBegin(StageFrom(ctx).id, name)
	stage := &Stage{id: id, err: noted(err)}
	if err != nil {
		return ctx, stage
	}
	ctx = context.WithValue(ctx, stageKey{}, stage)
	peaks.watch(stage)
	stage.start = readRuntime()
	return ctx, stage
}

// StageFrom returns the stage that ctx carries, or else one whose methods only return an error.
func StageFrom(ctx context.Context) *Stage {
	if stage, ok := ctx.Value(stageKey{}).(*Stage); ok {
		return stage
	}
	return noStage
}

var noStage = &Stage{err: errors.New("tare: the context carries no stage")}

// Err returns why the stage could not begin, or nil. Its other methods then return the same.
func (s *Stage) Err() error { return s.err }

// End ends the run, which handled that many items. With 0, the count from SetItems holds, and
// without one it has no rates. Ending it again changes nothing, and returns an error.
func (s *Stage) End(items uint64) error {
	if s.err != nil {
		return s.err
	}
	end := readRuntime()
	heap := native.Heap{Allocs: end.allocs - s.start.allocs, AllocBytes: end.allocBytes - s.start.allocBytes,
		HeldBytes: end.heldBytes, SampledPeakBytes: peaks.finish(s)}
	cpu := end.collectorCPUSince(s.start)
	return native.StageEnd(s.id, items, heap, end.collections-s.start.collections, end.pauseNs-s.start.pauseNs, cpu)
}

// SetItems gives or corrects the number of items.
func (s *Stage) SetItems(items uint64) error { return s.or(native.StageSetItems(s.id, items)) }

// SetOutput gives the size of what the run produced.
func (s *Stage) SetOutput(bytes uint64) error { return s.or(native.StageSetOutput(s.id, bytes)) }

// Note adds to the notes of the stage's name, unless they hold that text already.
func (s *Stage) Note(note string) error { return s.or(native.StageAddNote(s.id, note)) }

// Watch makes the timer the run's hot operation: what it records from now until the end.
func (s *Stage) Watch(timer *Timer) error { return s.or(native.StageWatch(s.id, timer.id)) }

func (s *Stage) or(err error) error {
	if s.err != nil {
		return s.err
	}
	return err
}

// TimeSync calls sync, such as a file's Sync method, and counts it among the stages' fsyncs.
func TimeSync(sync func() error) error { return native.TimeSync(sync) }

// AllowPeakReset lets stages reset the kernel's RSS high-water mark, so that each has a peak of its
// own. That also lowers the peak that the kernel gives for the process. `tare run` turns it on.
func AllowPeakReset(allowed bool) { native.AllowPeakReset(allowed) }

// Provenance says what a ledger measured. Every field may be left out.
type Provenance struct {
	Profile string // the name of this size or kind of run
	Box     string // a label for the machine
	Corpus  string // the path of the input, a file or a folder
	Commit  string // if empty, git is asked
	Dirty   bool   // goes with Commit
	// RequireMeasured makes NewLedger fail unless there is a Box, and a Corpus that is not empty.
	RequireMeasured bool
}

// Ledger writes the process's stages with their provenance, without the tool.
type Ledger struct {
	mu     sync.Mutex
	handle native.Handle
}

// NewLedger comes before the work: it reads the whole corpus for its SHA-256, and then takes the
// start time. In a build without libtare it succeeds, unless RequireMeasured is set, and
// writing returns ErrOff.
func NewLedger(p Provenance) (*Ledger, error) {
	handle, err := native.LedgerNew(p.Profile, p.Box, p.Corpus, p.Commit, p.Dirty, p.RequireMeasured)
	if err == ErrOff && !p.RequireMeasured {
		return &Ledger{}, nil
	} else if err != nil {
		return nil, err
	}
	ledger := &Ledger{handle: handle}
	runtime.SetFinalizer(ledger, func(l *Ledger) { native.LedgerFree(l.handle) })
	return ledger, nil
}

// WriteJSON writes the stages as a record, which `tare report` and `tare judge` read.
func (l *Ledger) WriteJSON(w io.Writer) error { return l.write(w, true) }

// WriteText writes them as a table.
func (l *Ledger) WriteText(w io.Writer) error { return l.write(w, false) }

func (l *Ledger) write(w io.Writer, json bool) error {
	l.mu.Lock()
	text, err := native.LedgerText(l.handle, json)
	l.mu.Unlock()
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}
