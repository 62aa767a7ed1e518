package tare

// A stage's heap and collector figures, from Go's runtime.

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"tare.example/tare.git/bindings/go/internal/native"
)

const sampleInterval = 5 * time.Millisecond

type runtimeTotals struct {
	allocs, allocBytes, heldBytes, collections, pauseNs uint64
	collectorCPU, processCPU                            time.Duration
}

// sampler follows the heap's peak for each open stage. Its goroutine runs only while there is one.
type sampler struct {
	mu      sync.Mutex
	open    map[*Stage]uint64
	running bool
	// Kept here so that reading them allocates nothing.
	stats     runtime.MemStats
	held, cpu [1]metrics.Sample
}

var peaks = &sampler{
	open: map[*Stage]uint64{},
	held: [1]metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}},
	cpu:  [1]metrics.Sample{{Name: "/cpu/classes/gc/total:cpu-seconds"}},
}

// readRuntime uses ReadMemStats since runtime/metrics lags by what each processor has cached.
func readRuntime() runtimeTotals {
	peaks.mu.Lock()
	defer peaks.mu.Unlock()
	metrics.Read(peaks.cpu[:])
	m := &peaks.stats
	runtime.ReadMemStats(m)
	peaks.raise(m.HeapAlloc)
	totals := runtimeTotals{m.Mallocs, m.TotalAlloc, m.HeapAlloc, uint64(m.NumGC), m.PauseTotalNs, 0, native.ProcessCPU()}
	if cpu := peaks.cpu[0].Value; cpu.Kind() == metrics.KindFloat64 {
		totals.collectorCPU = time.Duration(cpu.Float64() * 1e9)
	} else if m.NumGC > 0 {
		// Go 1.19 has only the share of all processors' time, up to the last collection.
		lifetime := time.Unix(0, int64(m.LastGC)).Sub(started)
		totals.collectorCPU = time.Duration(m.GCCPUFraction * float64(lifetime) * float64(runtime.GOMAXPROCS(0)))
	}
	return totals
}

// collectorCPUSince corrects the runtime's estimate, which is time on the clock. It charges a pause
// to every processor, though one does the work, and includes what the kernel gave to others.
func (t runtimeTotals) collectorCPUSince(start runtimeTotals) uint64 {
	pause := time.Duration(t.pauseNs - start.pauseNs)
	cpu := t.collectorCPU - start.collectorCPU - pause*time.Duration(runtime.GOMAXPROCS(0)-1)
	if cpu < pause {
		cpu = pause
	}
	if most := t.processCPU - start.processCPU; cpu > most {
		cpu = most
	}
	return nanoseconds(cpu)
}

func (s *sampler) raise(held uint64) {
	for stage, peak := range s.open {
		if held > peak {
			s.open[stage] = held
		}
	}
}

func (s *sampler) watch(stage *Stage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[stage] = 0
	if !s.running {
		s.running = true
		go func() {
			for time.Sleep(sampleInterval); s.sample(); time.Sleep(sampleInterval) {
			}
		}()
	}
}

func (s *sampler) sample() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	metrics.Read(s.held[:])
	s.raise(s.held[0].Value.Uint64())
	s.running = len(s.open) > 0
	return s.running
}

func (s *sampler) finish(stage *Stage) (peak uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	peak = s.open[stage]
	delete(s.open, stage)
	return
}
