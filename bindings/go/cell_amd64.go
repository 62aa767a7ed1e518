package tare

import "tare.example/tare.git/bindings/go/internal/native"

var tableOffset = native.TableOffset()

// addToCounter adds to the thread's own cell, as C does, since pinning costs more than the add.
// The scheduler never preempts assembly, so the goroutine stays on its thread meanwhile.
//
//go:noescape
func addToCounter(s *series, amount uint64)

// addSlowly takes the adds that addToCounter can't make. The call gives the thread its cell.
func addSlowly(s *series, amount uint64) {
	if tableOffset == 0 {
		s.add(amount)
	} else {
		native.Record(native.Counter, s.id, amount)
	}
}

// commit changes a bucket so that a reader sees it whole. It is in assembly because sync/atomic's
// stores are locked instructions here, and the compiler may drop the first of two plain ones.
//
//go:noescape
func commit(spare *uint64, bucket *[2]uint64, count, sum uint64)
