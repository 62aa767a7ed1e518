// Package tare records counters, histograms, stages and more with libtare, where `tare top`,
// `tare serve` and `tare compare` read them from outside the process.
//
// There is no set-up call, and everything may be used from any goroutine. Making an instrument never
// panics: one that could not be made records nothing, and its Err method and Check say why.
// Without cgo, or on a system that libtare does not support, that goes for all of them.
package tare

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"tare.example/tare.git/bindings/go/internal/native"
)

// ErrOff is the error of a build without libtare.
var ErrOff = native.ErrOff

var errClosed = errors.New("tare: it has been closed or released")

var firstFailure atomic.Pointer[error]

// Check returns nil if other processes can read all that this one records. Otherwise it gives the
// reason: ErrOff, a fault of the segment, or the first instrument, stage or probe that could not
// be made.
func Check() error {
	if err := native.Check(); err != nil {
		return err
	}
	if err := firstFailure.Load(); err != nil {
		return *err
	}
	return nil
}

// noted keeps the first error for Check.
func noted(err error) error {
	if err != nil {
		kept := err
		firstFailure.CompareAndSwap(nil, &kept)
	}
	return err
}

// Version returns libtare's version, or "" in a build without it.
func Version() string { return native.Version() }

// SetProgram names the program, unless TARE_PROGRAM does. It fails once there is an instrument, so
// it must also come before those in package variables.
func SetProgram(name string) error { return native.SetProgram(name) }

func nanoseconds(d time.Duration) uint64 {
	if d < 0 {
		return 0
	}
	return uint64(d)
}

// probe guards an object that libtare frees, so that a call during or after its release is safe.
type probe struct {
	mu     sync.RWMutex
	handle native.Handle
	err    error
}

// Err returns why it could not be made, or nil.
func (p *probe) Err() error { return p.err }

func (p *probe) use(call func(native.Handle)) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.handle != nil {
		call(p.handle)
	}
}

func (p *probe) release(call func(native.Handle)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.handle != nil {
		call(p.handle)
	}
	p.handle = nil
}

// try is use for a call that may fail.
func (p *probe) try(call func(native.Handle) error) error {
	if p.err != nil {
		return p.err
	}
	err := errClosed
	p.use(func(handle native.Handle) { err = call(handle) })
	return err
}
