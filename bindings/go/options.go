package tare

import (
	"fmt"
	"math"
	"time"

	"tare.example/tare.git/bindings/go/internal/native"
)

// Option changes how an instrument or a Vec is made.
type Option func(*settings)

type settings struct {
	native.FamilyOptions
	kind    native.Kind
	problem string
}

func (s *settings) require(holds bool, problem string) {
	if !holds {
		s.problem = problem
	}
}

func (s *settings) fault(name string) error {
	if s.problem == "" {
		return nil
	}
	return fmt.Errorf("tare: %s: %s", name, s.problem)
}

// Bounds gives a Histogram the buckets to export in place of powers of two, or a GaugeHistogram its
// buckets. There are at most 255, strictly ascending.
func Bounds(bounds ...uint64) Option {
	return func(s *settings) {
		s.require(s.kind == native.Histogram || s.kind == native.GaugeHistogram,
			"Bounds is for a Histogram or GaugeHistogram; see FloatBounds and DurationBounds")
		s.Bounds = bounds
	}
}

// FloatBounds is Bounds for a FloatHistogram.
func FloatBounds(bounds ...float64) Option {
	return func(s *settings) {
		s.require(s.kind == native.FloatHistogram, "FloatBounds is for a FloatHistogram")
		s.Bounds = nil
		for _, bound := range bounds {
			s.Bounds = append(s.Bounds, math.Float64bits(bound))
		}
	}
}

// DurationBounds is Bounds for a Timer, or in whole seconds for an InFlight.
func DurationBounds(bounds ...time.Duration) Option {
	return func(s *settings) {
		s.require(s.kind == native.Timer || s.kind == native.InFlight, "DurationBounds is for a Timer or InFlight")
		s.Bounds = nil
		for _, bound := range bounds {
			s.require(bound >= 0, "a bound is negative")
			if s.kind == native.InFlight {
				s.require(bound%time.Second == 0, "the bounds of an InFlight are whole seconds")
				bound /= time.Second
			}
			s.Bounds = append(s.Bounds, uint64(bound))
		}
	}
}

// MaxSeries is the number of series past which a Vec overflows. The default is 100,000.
func MaxSeries(count int) Option {
	return func(s *settings) {
		s.require(count > 0, "MaxSeries must be above 0")
		s.MaxSeries = count
	}
}

// MergeMax combines a gauge across a program's processes by the greatest value, not the sum.
func MergeMax() Option { return func(s *settings) { s.Merge = 1 } }

// MergeMin combines it by the least value.
func MergeMin() Option { return func(s *settings) { s.Merge = 2 } }

// ExactName exports the name as it is given, with no _total or _seconds added.
func ExactName() Option { return func(s *settings) { s.ExactName = true } }
