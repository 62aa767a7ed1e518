package tare

import (
	"hash/maphash"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"
	"unsafe"

	"tare.example/tare.git/bindings/go/internal/native"
)

// Instrument is any of the instruments.
type Instrument interface {
	Counter | FloatCounter | Gauge | FloatGauge | Histogram | FloatHistogram | Timer |
		GaugeHistogram | InFlight
}

// Vec is the series of one name, told apart by the values of their labels.
type Vec[T Instrument] struct{ *family }

// With returns the series that has these values, one for each label. Their first use makes it;
// later ones take no lock and allocate nothing. Past MaxSeries, new values share one series whose
// labels are all "__overflow__". Invalid UTF-8 and NULs are replaced.
func (v *Vec[T]) With(values ...string) *T {
	// Each instrument is a struct of one series.
	return (*T)(unsafe.Pointer(v.lookup(values)))
}

// family remembers libtare's answers, since asking again would cost a cgo call.
type family struct {
	table  atomic.Pointer[table]
	handle native.Handle
	kind   native.Kind
	failed *series // what every lookup gives if there is no handle

	mu      sync.Mutex // for writers of the table, and the rest
	entries int
	byID    map[uint64]*series
}

// table is a hash table whose entries never change, so that reading it needs no lock.
type table []atomic.Pointer[entry]

type entry struct {
	hash   uint64
	values []string
	series *series
	next   *entry
}

var (
	families sync.Map // by handle
	seed     = maphash.MakeSeed()
)

func newVec[T Instrument](kind native.Kind, name, help string, labels []string, options []Option) *Vec[T] {
	chosen := settings{kind: kind, FamilyOptions: native.FamilyOptions{Labels: labels}}
	for _, option := range options {
		option(&chosen)
	}
	f := &family{kind: kind, byID: map[uint64]*series{}}
	empty := make(table, 1)
	f.table.Store(&empty)
	err := chosen.fault(name)
	if err == nil {
		f.handle, err = native.FamilyNew(kind, name, help, chosen.FamilyOptions)
	}
	if err != nil {
		f.failed = &series{err: noted(err)}
		return &Vec[T]{f}
	}
	known, _ := families.LoadOrStore(f.handle, f)
	return &Vec[T]{known.(*family)}
}

// Err returns why the Vec could not be made, or nil.
func (f *family) Err() error {
	if f.failed != nil {
		return f.failed.err
	}
	return nil
}

// Len returns the number of series, without the overflow series.
func (f *family) Len() int { return native.FamilyCount(f.handle) }

// Delete takes a series out of the output, and reports whether there was one. Recording to an
// instrument that With gave before then has no effect.
func (f *family) Delete(values ...string) bool {
	values = repaired(values)
	f.mu.Lock()
	defer f.mu.Unlock()
	if !native.FamilyRemove(f.handle, values) {
		return false
	}
	if gone := f.find(values); gone != nil {
		t := *f.table.Load()
		var rest *entry
		for e := t.chain(gone.hash).Load(); e != nil; e = e.next {
			if e != gone {
				rest = &entry{e.hash, e.values, e.series, rest}
			}
		}
		t.chain(gone.hash).Store(rest)
		f.entries--
		delete(f.byID, gone.series.id)
		runtime.SetFinalizer(gone.series, (*series).freeCells)
	}
	return true
}

// Each calls visit with every series that With has made, in no particular order and without the
// overflow series. visit may use the Vec, and may keep the values.
func (v *Vec[T]) Each(visit func(values []string, instrument *T)) {
	t := *v.table.Load()
	for i := range t {
		for e := t[i].Load(); e != nil; e = e.next {
			visit(append([]string(nil), e.values...), (*T)(unsafe.Pointer(e.series)))
		}
	}
}

func hashOf(values []string) (hash uint64) {
	for _, value := range values {
		hash = hash*31 + maphash.String(seed, value)
	}
	return
}

func (t table) chain(hash uint64) *atomic.Pointer[entry] { return &t[hash&uint64(len(t)-1)] }

func (t table) insert(e entry) {
	e.next = t.chain(e.hash).Load()
	t.chain(e.hash).Store(&e)
}

func (f *family) find(values []string) *entry {
	hash := hashOf(values)
entries:
	for e := f.table.Load().chain(hash).Load(); e != nil; e = e.next {
		if e.hash != hash || len(e.values) != len(values) {
			continue
		}
		for i, value := range values {
			if e.values[i] != value {
				continue entries
			}
		}
		return e
	}
	return nil
}

// repaired copies the values as libtare stores them, so that a series has one entry at most.
func repaired(values []string) []string {
	copied := make([]string, len(values))
	for i, value := range values {
		copied[i] = strings.Map(func(r rune) rune {
			if r == 0 {
				return utf8.RuneError
			}
			return r
		}, strings.Clone(value))
	}
	return copied
}

func (f *family) lookup(values []string) *series {
	if f.failed != nil {
		return f.failed
	}
	if e := f.find(values); e != nil {
		return e.series
	}
	return f.ask(repaired(values))
}

func (f *family) ask(values []string) *series {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := f.Len()
	id, err := native.FamilyLookup(f.handle, values)
	if err != nil {
		return &series{err: noted(err)}
	}
	s := f.byID[id]
	if s == nil {
		s = &series{id: id, kind: f.kind}
		if f.kind == native.Gauge || f.kind == native.FloatGauge {
			s.gauge = native.CellTake(id)
		}
		f.byID[id] = s
	}
	// Values that overflow are not kept: there is no end to them, and libtare counts their lookups.
	if f.Len() > before {
		f.remember(entry{hash: hashOf(values), values: values, series: s})
	}
	return s
}

func (f *family) remember(added entry) {
	t := *f.table.Load()
	if f.entries++; f.entries > len(t) {
		grown := make(table, 4*len(t))
		for i := range t {
			for e := t[i].Load(); e != nil; e = e.next {
				grown.insert(*e)
			}
		}
		f.table.Store(&grown)
		t = grown
	}
	t.insert(added)
}
