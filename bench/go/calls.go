// Times tare and client_golang by turns, and prints each case's median nanoseconds for the two.
package main

import (
	"fmt"
	"log"
	"math"
	"sort"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	tare "tare.example/tare.git/bindings/go"
)

func nanoseconds(threads, calls int, loop func(calls int)) float64 {
	var group sync.WaitGroup
	began := time.Now()
	for i := 0; i < threads; i++ {
		group.Add(1)
		go func() { defer group.Done(); loop(calls) }()
	}
	group.Wait()
	return float64(time.Since(began)) / float64(calls)
}

// The median, since the best round of two threads is one in which they did not overlap.
func median(times []float64) float64 {
	sort.Float64s(times)
	return times[len(times)/2]
}

func compare(name string, calls int, own, peer func(calls int)) {
	for threads := 1; threads <= 2; threads++ {
		var owns, peers []float64
		for round := 0; round < 9; round++ {
			owns = append(owns, nanoseconds(threads, calls, own))
			peers = append(peers, nanoseconds(threads, calls, peer))
		}
		fmt.Println(name, threads, median(owns), median(peers))
	}
}

func main() {
	labels := []string{"method", "route"}
	var routes [64]string
	for i := range routes {
		routes[i] = fmt.Sprint("/api/v1/items/", i)
	}
	var latencies [1024]time.Duration // from 0.1 ms to 10 s
	var seconds [1024]float64
	for i := range latencies {
		seconds[i] = 1e-4 * math.Pow(1e5, float64(i*389%1024)/1024)
		latencies[i] = time.Duration(seconds[i] * 1e9)
	}

	counter, peerCounter := tare.NewCounter("rows_total", ""), prometheus.NewCounter(prometheus.CounterOpts{Name: "rows_total"})
	timer, floats := tare.NewTimer("wait", ""), tare.NewFloatHistogram("waits", "", tare.FloatBounds(prometheus.DefBuckets...))
	peerHistogram := prometheus.NewHistogram(prometheus.HistogramOpts{Name: "wait"})
	vec, peerVec := tare.NewCounterVec("hits_total", "", labels), prometheus.NewCounterVec(prometheus.CounterOpts{Name: "hits_total"}, labels)
	if err := tare.Check(); err != nil {
		log.Fatal(err)
	}
	for _, route := range routes {
		vec.With("GET", route)
		peerVec.WithLabelValues("GET", route)
	}

	compare("counter", 5000000, func(calls int) {
		for i := 0; i < calls; i++ {
			counter.Inc()
		}
	}, func(calls int) {
		for i := 0; i < calls; i++ {
			peerCounter.Inc()
		}
	})
	observe := func(calls int) {
		for i := 0; i < calls; i++ {
			peerHistogram.Observe(seconds[i%1024])
		}
	}
	compare("timer", 1000000, func(calls int) {
		for i := 0; i < calls; i++ {
			timer.Observe(latencies[i%1024])
		}
	}, observe)
	compare("histogram", 1000000, func(calls int) {
		for i := 0; i < calls; i++ {
			floats.Observe(seconds[i%1024])
		}
	}, observe)
	compare("lookup", 400000, func(calls int) {
		for i := 0; i < calls; i++ {
			vec.With("GET", routes[7]).Inc()
		}
	}, func(calls int) {
		for i := 0; i < calls; i++ {
			peerVec.WithLabelValues("GET", routes[7]).Inc()
		}
	})
	if want := uint64(5000000 * 9 * 3); counter.Value() != want {
		log.Fatalf("the counter has %d of %d", counter.Value(), want)
	}
}
