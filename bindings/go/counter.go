package tare

import (
	"math"

	"tare.example/tare.git/bindings/go/internal/native"
)

// Counter is a total that only rises, and stops at the greatest uint64.
type Counter struct{ series }

// NewCounter returns the Counter of that name, and makes it if it is new.
func NewCounter(name, help string, options ...Option) *Counter {
	return NewCounterVec(name, help, nil, options...).With()
}

// NewCounterVec is NewCounter with labels.
func NewCounterVec(name, help string, labels []string, options ...Option) *Vec[Counter] {
	return newVec[Counter](native.Counter, name, help, labels, options)
}

// Add adds to the total.
func (c *Counter) Add(amount uint64) { addToCounter(&c.series, amount) }

// Inc adds 1.
func (c *Counter) Inc() { addToCounter(&c.series, 1) }

// Mirror follows a total that is kept elsewhere. One that has fallen was started again, and is
// added whole, so only one goroutine at a time may read the total and pass it on.
func (c *Counter) Mirror(total uint64) { native.Set(c.kind, c.id, total) }

// Value returns the total. It takes a lock.
func (c *Counter) Value() uint64 { return native.Get(c.kind, c.id) }

// FloatCounter is a Counter of a float64.
type FloatCounter struct{ series }

// NewFloatCounter returns the FloatCounter of that name, and makes it if it is new.
func NewFloatCounter(name, help string, options ...Option) *FloatCounter {
	return NewFloatCounterVec(name, help, nil, options...).With()
}

// NewFloatCounterVec is NewFloatCounter with labels.
func NewFloatCounterVec(name, help string, labels []string, options ...Option) *Vec[FloatCounter] {
	return newVec[FloatCounter](native.FloatCounter, name, help, labels, options)
}

// Add leaves out an amount that is negative or not finite, and counts it in tare_rejected_total.
func (c *FloatCounter) Add(amount float64) { c.addFloat(amount) }

// Mirror is as Counter.Mirror.
func (c *FloatCounter) Mirror(total float64) { native.Set(c.kind, c.id, math.Float64bits(total)) }

// Value returns the total. It takes a lock.
func (c *FloatCounter) Value() float64 { return math.Float64frombits(native.Get(c.kind, c.id)) }
