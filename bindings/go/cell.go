package tare

// Recording without a cgo call, by the steps under "Cells" in docs/segment.md.
//
// A busy series has a cell for each of the scheduler's processors. A goroutine that is pinned to
// one is the only writer of its cell, and so needs no locked instruction. It may not call C while
// it is pinned, so to pass a cell to libtare it first takes that out of its slot.

import (
	"math"
	"math/bits"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"tare.example/tare.git/bindings/go/internal/native"
)

// The runtime keeps these two for packages outside it; see go.dev/issue/67401.
//
//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

const (
	// The words of a cell and of a range, from tare/fast_path.h.
	cellPassed       = -3
	cellBounds       = -2
	cellBoundedLimit = -1
	cellLimit        = 1
	cellValue        = 2
	cellRanges       = 2
	rangeSpareSum    = 2
	rangeFirstBucket = 4
	rangeBuckets     = 64
	topBit           = 1 << 63

	// A counter gets cells after one spell of calls. A histogram's take tens of kilobytes each, so
	// its spell must also be short.
	spellCalls = 128
	busySpell  = 128 * time.Millisecond
)

var started = time.Now()

type slot struct {
	words unsafe.Pointer // atomic; nil until the cell is taken, and while libtare has it
	asked atomic.Bool
	cell  native.Cell
}

// series is what every instrument is made of. There is one for each of libtare's.
type series struct {
	slots      atomic.Pointer[[]slot]
	id         uint64
	kind       native.Kind
	calls      atomic.Uint32
	spellBegan atomic.Int64
	gauge      native.Cell // a gauge has just one
	err        error
}

// Err returns why the instrument could not be made, or nil.
func (s *series) Err() error { return s.err }

func word(words unsafe.Pointer, index int) *uint64 { return (*uint64)(unsafe.Add(words, 8*index)) }

func address(words unsafe.Pointer, index int) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Add(words, 8*index))
}

// cellOf returns nil if the processor has no cell at hand.
func (s *series) cellOf(processor int) unsafe.Pointer {
	if slots := s.slots.Load(); slots != nil && uint(processor) < uint(len(*slots)) {
		return atomic.LoadPointer(&(*slots)[processor].words)
	}
	return nil
}

func (s *series) add(amount uint64) {
	if cell := s.cellOf(procPin()); cell != nil {
		if total := *word(cell, cellValue) + amount; total >= amount {
			*word(cell, cellValue) = total
			procUnpin()
			return
		}
	}
	procUnpin()
	s.call(amount)
}

func (s *series) addFloat(amount float64) {
	if cell := s.cellOf(procPin()); cell != nil && amount >= 0 {
		if total := math.Float64frombits(*word(cell, cellValue)) + amount; total <= math.MaxFloat64 {
			*word(cell, cellValue) = math.Float64bits(total)
			procUnpin()
			return
		}
	}
	procUnpin()
	s.call(math.Float64bits(amount))
}

// observe records to a histogram or timer; a float histogram's value is its bits.
func (s *series) observe(value uint64) {
	processor := procPin()
	cell := s.cellOf(processor)
	if cell == nil {
		procUnpin()
		s.call(value)
		return
	}
	if observeInCell(cell, value, s.kind == native.FloatHistogram) {
		procUnpin()
		return
	}
	slot := &(*s.slots.Load())[processor]
	atomic.StorePointer(&slot.words, nil)
	procUnpin()
	native.CellRecord(slot.cell, value)
	atomic.StorePointer(&slot.words, cell)
	runtime.KeepAlive(s)
}

func observeInCell(cell unsafe.Pointer, value uint64, isFloat bool) bool {
	boundedLimit := *word(cell, cellBoundedLimit)
	if value-1 >= *word(cell, cellLimit)|boundedLimit {
		return false
	}
	var number uint64
	ordered := value
	if !isFloat {
		shift := uint64(bits.Len64((value-1)>>7|1)-1) & 63
		number = shift<<7 + (value-1)>>shift + 1
	} else if value >= 959<<52 {
		number = (value-1)>>45 - 106364
		ordered += topBit
	} else {
		return false
	}
	if boundedLimit != 0 {
		passed := int(*(*byte)(unsafe.Add(address(cell, cellPassed), number)))
		for bounds := address(cell, cellBounds); *word(bounds, passed) < ordered; {
			passed++
		}
		number += uint64(passed)
	}
	buckets := address(cell, cellRanges+int(number/rangeBuckets))
	if buckets == nil {
		return false
	}
	bucket := (*[2]uint64)(unsafe.Pointer(word(buckets, rangeFirstBucket+int(number%rangeBuckets)*2)))
	count, sum := bucket[0]+1, bucket[1]+value
	if isFloat {
		sum = math.Float64bits(math.Float64frombits(bucket[1]) + math.Float64frombits(value))
	}
	if (bucket[0]|bucket[1]|count|sum)&topBit != 0 {
		return false
	}
	commit(word(buckets, rangeSpareSum), bucket, count, sum)
	return true
}

// call records through libtare, and takes a cell for the processor if the series has earned them.
func (s *series) call(value uint64) {
	if s.id == 0 {
		return
	}
	native.Record(s.kind, s.id, value)
	if s.slots.Load() == nil && !s.becomeBusy() {
		return
	}
	processor := procPin()
	procUnpin()
	if slots := *s.slots.Load(); processor < len(slots) && !slots[processor].asked.Swap(true) {
		slot := &slots[processor]
		slot.cell = native.CellTake(s.id)
		atomic.StorePointer(&slot.words, slot.cell.Words)
	}
	runtime.KeepAlive(s)
}

func (s *series) becomeBusy() bool {
	if s.calls.Add(1)%spellCalls != 0 {
		return false
	}
	if s.kind != native.Counter && s.kind != native.FloatCounter {
		now := int64(time.Since(started))
		if began := s.spellBegan.Swap(now); began == 0 || now-began > int64(busySpell) {
			return false
		}
	}
	count := runtime.NumCPU()
	if procs := runtime.GOMAXPROCS(0); procs > count {
		count = procs
	}
	slots := make([]slot, count)
	s.slots.CompareAndSwap(nil, &slots)
	return true
}

// freeCells is the finalizer of a deleted series: only then can nobody be writing to them.
func (s *series) freeCells() {
	native.CellFree(s.gauge)
	if slots := s.slots.Load(); slots != nil {
		for i := range *slots {
			native.CellFree((*slots)[i].cell)
		}
	}
}
