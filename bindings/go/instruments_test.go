//go:build cgo

package tare

import (
	"math"
	"math/rand"
	"os"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"tare.example/tare.git/bindings/go/internal/native"
)

func same(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %.300v, want %.300v", got, want)
	}
}

func fails(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("got %v, want an error with %q", err, phrase)
	}
}

// read goes through the segment's file, as another process would.
func read(t *testing.T, name string) (found []Series) {
	t.Helper()
	snapshot, err := ReadProcess(os.Getpid())
	same(t, err, nil)
	defer snapshot.Close()
	for _, series := range snapshot.Series() {
		if series.Name == name {
			found = append(found, series)
		}
	}
	return
}

func together(goroutines int, work func(number int)) {
	var group sync.WaitGroup
	for i := 0; i < goroutines; i++ {
		group.Add(1)
		go func(number int) { defer group.Done(); work(number) }(i)
	}
	group.Wait()
}

func TestNothingIsLostAmongGoroutines(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	rows := NewCounterVec("many_total", "", []string{"table"})
	cost, depth, level := NewFloatCounter("many_cost_total", ""), NewGauge("many_depth", ""), NewFloatGauge("many_level", "")
	sizes := NewHistogram("many_sizes", "")
	const goroutines, each = 16, 10000
	together(goroutines, func(number int) {
		for i := 0; i < each; i++ {
			rows.With("a").Inc()
			rows.With("a").add(2) // as on arm64 and musl
			cost.Add(0.5)
			depth.Dec()
			level.Add(2)
			sizes.Observe(uint64(i))
			if i == each/2 && number < 2 {
				runtime.GOMAXPROCS(2 + 6*number)
			}
		}
	})
	same(t, read(t, "many_total")[0].Uint, uint64(3*goroutines*each))
	same(t, []any{cost.Value(), depth.Value(), level.Value()}, []any{80000.0, int64(-160000), 320000.0})
	got := read(t, "many_sizes")[0]
	same(t, []uint64{got.Count, got.Sum, got.Max}, []uint64{goroutines * each, goroutines * each * (each - 1) / 2, each - 1})
}

func TestCellsGiveTheBucketsThatLibtareDoes(t *testing.T) {
	whole := func() uint64 { return rand.Uint64() >> (20 + rand.Intn(44)) }
	float := func() uint64 { return math.Float64bits(math.Ldexp(float64(rand.Intn(2000)-100), rand.Intn(150)-85)) }
	for i, c := range []struct {
		make  func(name string) *series
		value func() uint64
	}{
		{func(name string) *series { return &NewHistogram(name, "").series }, whole},
		{func(name string) *series { return &NewHistogram(name, "", Bounds(5, 1001, 1002, 70001)).series }, whole},
		{func(name string) *series { return &NewFloatHistogram(name, "").series }, float},
		{func(name string) *series {
			return &NewFloatHistogram(name, "", FloatBounds(-1, 0.1, 1001, 1002)).series
		}, float},
	} {
		name := "buckets" + strconv.Itoa(i)
		byCells, byCalls := c.make(name), c.make(name+"_calls")
		for n := 0; n < 100000; n++ {
			value := c.value()
			byCells.observe(value)
			native.Record(byCalls.kind, byCalls.id, value)
		}
		got, want := read(t, name)[0], read(t, name+"_calls")[0]
		same(t, []any{got.Count, got.Sum, got.Max, got.Buckets}, []any{uint64(100000), want.Sum, want.Max, want.Buckets})
		if math.Abs(got.Float-want.Float) > 1e-9*math.Abs(want.Float) {
			t.Errorf("the sums are %v and %v", got.Float, want.Float)
		}
	}
}

func TestHotPathsNeitherCallCNorAllocate(t *testing.T) {
	rows := NewCounterVec("hot_total", "", []string{"a", "b"})
	commits, scores, depth := NewTimer("hot", ""), NewFloatHistogram("hot_scores", ""), NewGauge("hot_depth", "")
	record := func() {
		rows.With("x", "y").Inc()
		commits.Observe(time.Millisecond)
		scores.Observe(0.25)
		depth.Set(4)
	}
	testing.AllocsPerRun(5000, record)
	before := runtime.NumCgoCall()
	same(t, testing.AllocsPerRun(5000, record), 0.0)
	if calls := runtime.NumCgoCall() - before; calls > 50 {
		t.Errorf("%d calls to C", calls)
	}
}

func TestTotalsSaturateAndBadAmountsAreLeftOut(t *testing.T) {
	rows, cost := NewCounter("full_total", ""), NewFloatCounter("bad_total", "")
	for i := 0; i < 1000; i++ {
		rows.Inc()
		cost.Add(1)
	}
	rows.Add(math.MaxUint64 - 1)
	for _, bad := range []float64{-1, math.NaN(), math.Inf(1)} {
		cost.Add(bad)
	}
	same(t, []any{rows.Value(), cost.Value()}, []any{uint64(math.MaxUint64), 1000.0})
	same(t, read(t, "tare_rejected_total")[0].Uint, uint64(3))
}

func TestLabelsAreRepairedCappedAndDeleted(t *testing.T) {
	hits := NewCounterVec("hits_total", "", []string{"route"}, MaxSeries(2))
	for _, route := range []string{"a\xff", "a\x00", "b", "c", "d", "d"} {
		hits.With(route).Inc()
	}
	got := map[string]uint64{}
	for _, series := range read(t, "hits_total") {
		got[series.Labels["route"]] = series.Uint
	}
	same(t, got, map[string]uint64{"a\uFFFD": 2, "b": 1, "__overflow__": 3})
	old := hits.With("b")
	same(t, []bool{hits.Delete("b"), hits.Delete("b"), hits.Delete("a\xfe")}, []bool{true, false, true})
	old.Add(100)
	NewCounterVec("hits_total", "", []string{"route"}).With("b").Add(7)
	got = map[string]uint64{}
	hits.Each(func(values []string, counter *Counter) { got[values[0]] = counter.Value() })
	same(t, got, map[string]uint64{"b": 7})
}

func TestDeletingWhileOthersRecordHarmsNoOtherSeries(t *testing.T) {
	sizes := NewHistogramVec("churn", "", []string{"key"})
	together(4, func(number int) {
		for i := 0; i < 20000; i++ {
			sizes.With("brief").Observe(9)
			sizes.With("kept" + strconv.Itoa(i%50)).Observe(5)
			if number == 0 && i%1000 == 0 {
				sizes.Delete("brief")
				runtime.GC()
			}
		}
	})
	sizes.Delete("brief")
	same(t, sizes.Len(), 50)
	for _, series := range read(t, "churn") {
		same(t, series.Buckets, []Bucket{{Upper: 5, Count: 1600}})
	}
}

func TestMistakesAreErrorsAndRecordNothing(t *testing.T) {
	firstFailure.Store(nil)
	same(t, Check(), nil)
	bad := NewCounter("no spaces", "")
	bad.Inc()
	fails(t, bad.Err(), "no spaces")
	fails(t, Check(), "no spaces")
	fails(t, NewGaugeVec("pairs", "", []string{"a", "b"}).With("x").Err(), "takes 2 label values, not 1")
	fails(t, NewTimer("pairs_time", "", Bounds(1)).Err(), "DurationBounds")
	fails(t, NewInFlight("ages", "", DurationBounds(time.Millisecond)).Err(), "whole seconds")
	fails(t, NewHistogram("pairs", "").Err(), "pairs")
	fails(t, NewGaugeHistogram("levels", "", Bounds(1)).Set(nil), "2")
	new(Timer).Begin().End()
}

func TestRequestsAreOpenUntilTheyEnd(t *testing.T) {
	open := NewInFlightVec("open", "", []string{"route"}, DurationBounds(time.Minute)).With("/")
	first := open.Begin()
	open.Begin()
	together(2, func(int) { first.End() })
	same(t, read(t, "open")[0].Count, uint64(1))
}

func TestQuantilesAreAbsentWithoutSamples(t *testing.T) {
	NewHistogram("q_empty", "")
	NewHistogram("q_full", "").ObserveN(42, 3)
	snapshot, _ := TakeSnapshot()
	got := map[string]any{}
	for i, series := range snapshot.Series() {
		if value, ok := snapshot.Quantile(i, 0.5); ok && strings.HasPrefix(series.Name, "q_") {
			got[series.Name] = value
		}
	}
	same(t, got, map[string]any{"q_full": 42.0})
	snapshot.Close()
	fails(t, snapshot.Write(os.Stdout, JSON), "closed")
}
