//go:build cgo && linux && !android && (amd64 || arm64)

package native

/*
// libtare's sources are four folders up in a checkout, and in ./libtare in a packed module.
#cgo CFLAGS: -std=gnu11 -fvisibility=hidden -D_GNU_SOURCE
#cgo CFLAGS: -I${SRCDIR}/libtare -I${SRCDIR}/libtare/include -I${SRCDIR}/libtare/lib
#cgo CFLAGS: -I${SRCDIR}/../../../.. -I${SRCDIR}/../../../../include -I${SRCDIR}/../../../../lib
#cgo LDFLAGS: -pthread -lm
#define TARE_NO_INLINE
#include <stdlib.h>
#include <tare/tare.h>
#include <time.h>

// cgo can't name the members of a union.
static tare_family *family_new(tare_kind kind, const char *name, const char *help,
                               tare_family_options options, const void *bounds, bool exact_name)
{
    if (kind == TARE_KIND_DOUBLE_HISTOGRAM)
        options.double_bounds = bounds;
    else
        options.bounds = bounds;
    options.flags = exact_name ? TARE_FAMILY_EXACT_NAME : 0;
    return tare_family_new(kind, name, help, &options);
}

// Only glibc's model gives every thread the same offset.
static uintptr_t table_offset(void)
{
#if defined(__x86_64__) && defined(__GLIBC__)
    uintptr_t thread;
    __asm__("mov %%fs:0, %0" : "=r"(thread));
    return (uintptr_t)tare_cell_table() - thread;
#else
    return 0;
#endif
}

// By value, since a pointer would move the request to Go's heap.
static void request_end(tare_request request) { tare_in_flight_end(&request); }

// Sets *text, which the caller frees.
static bool ledger_text(const tare_ledger *ledger, bool json, char **text, size_t *length)
{
    FILE *stream = open_memstream(text, length);
    bool written = (json ? tare_ledger_write_json : tare_ledger_write_text)(ledger, stream);
    return stream && fclose(stream) == 0 && written;
}
*/
import "C"

import (
	"errors"
	"math"
	"runtime"
	"strings"
	"time"
	"unsafe"
)

type word = C.uint64_t

// scope holds the C memory of one call's arguments.
type scope []unsafe.Pointer

// try runs calls that may fail. It stays on its thread, which is where libtare leaves the reason.
func try(calls func(*scope) bool) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var s scope
	ok := calls(&s)
	for _, memory := range s {
		C.free(memory)
	}
	if ok {
		return nil
	}
	return errors.New("tare: " + C.GoString(C.tare_last_error()))
}

// open is try for a call that gives nil or 0 when it fails.
func open[T comparable](call func(*scope) T) (result T, err error) {
	var zero T
	err = try(func(s *scope) bool { result = call(s); return result != zero })
	return
}

// text replaces a NUL as libtare does in labels, so that nothing is cut short.
func (s *scope) text(text string) *C.char {
	copied := C.CString(strings.ReplaceAll(text, "\x00", "\uFFFD"))
	*s = append(*s, unsafe.Pointer(copied))
	return copied
}

func (s *scope) optional(text string) *C.char {
	if text == "" {
		return nil
	}
	return s.text(text)
}

func (s *scope) texts(texts []string) **C.char {
	array := C.malloc(C.size_t(8 * len(texts)))
	*s = append(*s, array)
	for i, text := range texts {
		// Stored as a number, or the collector would look at the garbage that it replaces.
		*(*uintptr)(unsafe.Add(array, 8*i)) = uintptr(unsafe.Pointer(s.text(text)))
	}
	return (**C.char)(array)
}

func first[T any](items []T) *T {
	if len(items) == 0 {
		return nil
	}
	return &items[0]
}

func Version() string { return C.GoString(C.tare_version()) }

func Check() error { return try(func(*scope) bool { return bool(C.tare_segment_check()) }) }

func SetProgram(name string) error {
	return try(func(s *scope) bool { return bool(C.tare_program_set(s.text(name))) })
}

// ---- Families and series ----

func FamilyNew(kind Kind, name, help string, o FamilyOptions) (Handle, error) {
	return open(func(s *scope) Handle {
		options := C.tare_family_options{labels: s.texts(o.Labels), label_count: C.size_t(len(o.Labels)),
			bound_count: C.size_t(len(o.Bounds)), max_series: C.size_t(o.MaxSeries), merge: C.tare_merge(o.Merge)}
		bounds := unsafe.Pointer(first(o.Bounds))
		return Handle(C.family_new(C.tare_kind(kind), s.text(name), s.text(help), options, bounds, C.bool(o.ExactName)))
	})
}

func FamilyLookup(family Handle, values []string) (uint64, error) {
	return open(func(s *scope) uint64 {
		texts := make([]C.tare_text, len(values))
		for i, value := range values {
			texts[i] = C.tare_text{s.text(value), C.size_t(len(value))}
		}
		return uint64(C.tare_family_lookup((*C.tare_family)(family), first(texts), C.size_t(len(texts))))
	})
}

func FamilyRemove(family Handle, values []string) bool {
	return nil == try(func(s *scope) bool {
		return bool(C.tare_family_remove((*C.tare_family)(family), s.texts(values), C.size_t(len(values))))
	})
}

func FamilyCount(family Handle) int { return int(C.tare_family_count((*C.tare_family)(family))) }

func (c Cell) c() C.tare_cell { return C.tare_cell{(*word)(c.Words), c.held} }

// TableOffset leads from the thread pointer to what tare_cell_table gives, or is 0.
func TableOffset() uintptr { return uintptr(C.table_offset()) }

func CellTake(id uint64) Cell {
	cell := C.tare_cell_take(word(id))
	return Cell{unsafe.Pointer(cell.words), cell.held_}
}

func CellRecord(cell Cell, value uint64) { C.tare_cell_record(cell.c(), word(value)) }
func CellFree(cell Cell)                 { C.tare_cell_free(cell.c()) }

// Record adds to a counter or gauge, or records to a histogram. Here and in Set and Get, a float
// or a signed number is its bits.
func Record(kind Kind, id, value uint64) {
	key, float := word(id), C.double(math.Float64frombits(value))
	switch kind {
	case Counter:
		C.tare_counter_add(C.tare_counter{key}, word(value))
	case FloatCounter:
		C.tare_double_counter_add(C.tare_double_counter{key}, float)
	case Gauge:
		C.tare_gauge_add(C.tare_gauge{key}, C.int64_t(value))
	case FloatGauge:
		C.tare_double_gauge_add(C.tare_double_gauge{key}, float)
	case Histogram:
		C.tare_histogram_record(C.tare_histogram{key}, word(value))
	case Timer:
		C.tare_timer_record(C.tare_timer{key}, word(value))
	case FloatHistogram:
		C.tare_double_histogram_record(C.tare_double_histogram{key}, float)
	}
}

func RecordWeighted(kind Kind, id, value, weight uint64) {
	if kind == Timer {
		C.tare_timer_record_weighted(C.tare_timer{word(id)}, word(value), word(weight))
	} else {
		C.tare_histogram_record_weighted(C.tare_histogram{word(id)}, word(value), word(weight))
	}
}

// Set sets a gauge, or mirrors a total to a counter.
func Set(kind Kind, id, value uint64) {
	key, float := word(id), C.double(math.Float64frombits(value))
	switch kind {
	case Counter:
		C.tare_counter_mirror(C.tare_counter{key}, word(value))
	case FloatCounter:
		C.tare_double_counter_mirror(C.tare_double_counter{key}, float)
	case Gauge:
		C.tare_gauge_set(C.tare_gauge{key}, C.int64_t(value))
	case FloatGauge:
		C.tare_double_gauge_set(C.tare_double_gauge{key}, float)
	}
}

func Get(kind Kind, id uint64) uint64 {
	key := word(id)
	switch kind {
	case Counter:
		return uint64(C.tare_counter_get(C.tare_counter{key}))
	case FloatCounter:
		return math.Float64bits(float64(C.tare_double_counter_get(C.tare_double_counter{key})))
	case Gauge:
		return uint64(C.tare_gauge_get(C.tare_gauge{key}))
	case FloatGauge:
		return math.Float64bits(float64(C.tare_double_gauge_get(C.tare_double_gauge{key})))
	}
	return 0
}

func GaugeHistogramObserve(id uint64, values []uint64) {
	C.tare_gauge_histogram_observe(C.tare_gauge_histogram{word(id)}, (*word)(first(values)), C.size_t(len(values)))
}

func GaugeHistogramSet(id uint64, counts []uint64) error {
	return try(func(*scope) bool {
		return bool(C.tare_gauge_histogram_set(C.tare_gauge_histogram{word(id)}, (*word)(first(counts)), C.size_t(len(counts))))
	})
}

func RequestBegin(id uint64) Request {
	r := C.tare_in_flight_begin(C.tare_in_flight{word(id)})
	return Request{uint64(r.tracker.id), uint64(r.place_), uint64(r.began_)}
}

func RequestEnd(r Request) {
	C.request_end(C.tare_request{C.tare_in_flight{word(r.tracker)}, word(r.place), word(r.began)})
}

// ---- Stages and the ledger ----

func stage(id uint64) C.tare_stage { return C.tare_stage{word(id)} }

func StageBegin(parent uint64, name string) (uint64, error) {
	return open(func(s *scope) uint64 { return uint64(C.tare_stage_begin_under(stage(parent), s.text(name)).id) })
}

func StageEnd(id, items uint64, heap Heap, collections, pauseNs, cpuNs uint64) error {
	return try(func(*scope) bool {
		run := stage(id)
		return bool(C.tare_stage_set_heap(run, C.TARE_HEAP_ALLOCS, word(heap.Allocs)) &&
			C.tare_stage_set_heap(run, C.TARE_HEAP_ALLOC_BYTES, word(heap.AllocBytes)) &&
			C.tare_stage_set_heap(run, C.TARE_HEAP_HELD_BYTES, word(heap.HeldBytes)) &&
			C.tare_stage_set_heap(run, C.TARE_HEAP_SAMPLED_PEAK_BYTES, word(heap.SampledPeakBytes)) &&
			C.tare_stage_add_collector(run, word(collections), word(pauseNs), word(cpuNs)) &&
			C.tare_stage_end(run, word(items)))
	})
}

func StageSetItems(id, items uint64) error {
	return try(func(*scope) bool { return bool(C.tare_stage_set_items(stage(id), word(items))) })
}

func StageSetOutput(id, bytes uint64) error {
	return try(func(*scope) bool { return bool(C.tare_stage_set_output(stage(id), word(bytes))) })
}

func StageAddNote(id uint64, note string) error {
	return try(func(s *scope) bool { return bool(C.tare_stage_add_note(stage(id), s.text(note))) })
}

func StageWatch(id, timer uint64) error {
	return try(func(*scope) bool { return bool(C.tare_stage_watch(stage(id), C.tare_timer{word(timer)})) })
}

func ProcessCPU() time.Duration { return time.Duration(C.clock()) * time.Microsecond }

func AllowPeakReset(allowed bool) { C.tare_stage_allow_peak_reset(C.bool(allowed)) }

func TimeSync(sync func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer C.tare_sync_end(C.tare_sync_begin())
	return sync()
}

func LedgerNew(profile, box, corpus, commit string, dirty, requireMeasured bool) (Handle, error) {
	return open(func(s *scope) Handle {
		return Handle(C.tare_ledger_new(&C.tare_provenance{profile: s.optional(profile), box: s.optional(box),
			corpus: s.optional(corpus), commit: s.optional(commit), dirty: C.bool(dirty),
			require_measured: C.bool(requireMeasured)}))
	})
}

func LedgerText(ledger Handle, json bool) (text []byte, err error) {
	err = try(func(s *scope) bool {
		var bytes *C.char
		var length C.size_t
		ok := C.ledger_text((*C.tare_ledger)(ledger), C.bool(json), &bytes, &length)
		*s = append(*s, unsafe.Pointer(bytes))
		text = C.GoBytes(unsafe.Pointer(bytes), C.int(length))
		return bool(ok)
	})
	return
}

func LedgerFree(ledger Handle) { C.tare_ledger_free((*C.tare_ledger)(ledger)) }

// ---- Snapshots ----

func SnapshotTake() (Handle, error) {
	return open(func(*scope) Handle { return Handle(C.tare_snapshot_take()) })
}

func SnapshotReadSegment(path string) (Handle, error) {
	return open(func(s *scope) Handle { return Handle(C.tare_snapshot_read_segment(s.text(path))) })
}

func SnapshotReadProcess(pid int) (Handle, error) {
	return open(func(*scope) Handle { return Handle(C.tare_snapshot_read_process(C.int64_t(pid))) })
}

func SnapshotReadProgram(program string) (Handle, error) {
	return open(func(s *scope) Handle { return Handle(C.tare_snapshot_read_program(s.optional(program))) })
}

func SnapshotFree(snapshot Handle) { C.tare_snapshot_free((*C.tare_snapshot)(snapshot)) }

func SnapshotText(snapshot Handle, format uint32) (text []byte, err error) {
	err = try(func(*scope) bool {
		var length C.size_t
		bytes := C.tare_snapshot_text((*C.tare_snapshot)(snapshot), C.tare_format(format), &length)
		if bytes != nil {
			text = append(text, unsafe.Slice((*byte)(unsafe.Pointer(bytes)), length)...)
		}
		return bytes != nil
	})
	return
}

func SnapshotSeries(handle Handle) (all []Series) {
	snapshot := (*C.tare_snapshot)(handle)
	var c C.tare_series
	var upper, count word
	var floatUpper C.double
	for at := C.size_t(0); C.tare_snapshot_series(snapshot, at, &c); at++ {
		series := Series{Name: C.GoString(c.name), Help: C.GoString(c.help), Kind: Kind(c.kind),
			Labels: map[string]string{}, Uint: uint64(c.as_unsigned), Int: int64(c.as_signed),
			Float: float64(c.as_double), Count: uint64(c.count), Sum: uint64(c.sum), Max: uint64(c.max)}
		for i, name := range c.label_names[:c.label_count] {
			series.Labels[C.GoString(name)] = C.GoString(c.label_values[i])
		}
		for i := C.size_t(0); i < c.bucket_count; i++ {
			if C.tare_snapshot_bucket(snapshot, at, i, &upper, &count) {
				series.Buckets = append(series.Buckets, Bucket{float64(upper), uint64(count)})
			} else if C.tare_snapshot_double_bucket(snapshot, at, i, &floatUpper, &count) {
				series.Buckets = append(series.Buckets, Bucket{float64(floatUpper), uint64(count)})
			}
		}
		all = append(all, series)
	}
	return
}

func SnapshotQuantile(handle Handle, position int, fraction float64) (float64, bool) {
	snapshot, at := (*C.tare_snapshot)(handle), C.size_t(position)
	var whole word
	if C.tare_snapshot_quantile(snapshot, at, C.double(fraction), &whole) {
		return float64(whole), true
	}
	var float C.double
	ok := C.tare_snapshot_double_quantile(snapshot, at, C.double(fraction), &float)
	return float64(float), bool(ok)
}

// ---- Engines ----

func engine(h Handle) *C.tare_engine     { return (*C.tare_engine)(h) }
func operator(h Handle) *C.tare_operator { return (*C.tare_operator)(h) }

func (s *scope) backend(name string) (C.tare_backend, bool) {
	if name == "" {
		return C.TARE_BACKEND_CPU, true
	}
	backend := C.tare_backend_new(s.text(name))
	return backend, backend != C.TARE_BACKEND_INVALID
}

func EngineNew(name string) (Handle, error) {
	return open(func(s *scope) Handle { return Handle(C.tare_engine_new(s.text(name))) })
}

func EngineRelease(h Handle)        { C.tare_engine_release(engine(h)) }
func EngineClearOperators(h Handle) { C.tare_engine_clear_operators(engine(h)) }

func TierSet(h Handle, tier uint32, n uint64) {
	C.tare_engine_tier_set(engine(h), C.tare_tier(tier), word(n))
}
func TierAdd(h Handle, tier uint32, n uint64) {
	C.tare_engine_tier_add(engine(h), C.tare_tier(tier), word(n))
}
func TierSub(h Handle, tier uint32, n uint64) {
	C.tare_engine_tier_sub(engine(h), C.tare_tier(tier), word(n))
}
func TierSetCapacity(h Handle, tier uint32, n uint64) {
	C.tare_engine_tier_set_capacity(engine(h), C.tare_tier(tier), word(n))
}
func Demotion(h Handle, bytes uint64)  { C.tare_engine_record_demotion(engine(h), word(bytes)) }
func Promotion(h Handle, bytes uint64) { C.tare_engine_record_promotion(engine(h), word(bytes)) }

func EngineSetPlan(h Handle, plan []PlanNode) error {
	return try(func(s *scope) bool {
		nodes := make([]C.tare_plan_node, len(plan))
		for i, node := range plan {
			backend, ok := s.backend(node.Backend)
			if !ok {
				return false
			}
			nodes[i] = C.tare_plan_node{depth: C.uint32_t(node.Depth), name: s.text(node.Name),
				backend: backend, detail: s.optional(node.Detail), runs_as: operator(node.RunsAs)}
		}
		return bool(C.tare_engine_set_plan(engine(h), first(nodes), C.size_t(len(nodes))))
	})
}

func EngineRead(h Handle) (e EngineSnapshot, err error) {
	c, err := open(func(*scope) *C.tare_engine_snapshot { return C.tare_engine_snapshot_take(engine(h)) })
	if err != nil {
		return
	}
	defer C.tare_engine_snapshot_free(c)
	for _, op := range unsafe.Slice(c.operators, c.operator_count) {
		e.Operators = append(e.Operators, operatorSnapshot(op))
	}
	for i, tier := range c.tiers {
		e.Tiers[i] = TierSnapshot{uint64(tier.bytes), uint64(tier.peak_bytes), uint64(tier.capacity_bytes)}
	}
	e.Demotions, e.SpilledBytes = uint64(c.spill.demotions), uint64(c.spill.spilled_bytes)
	e.Promotions, e.ReloadedBytes = uint64(c.spill.promotions), uint64(c.spill.reloaded_bytes)
	for _, node := range unsafe.Slice(c.plan, c.plan_node_count) {
		e.Plan = append(e.Plan, PlanNodeSnapshot{int(node.depth), C.GoString(node.name),
			C.GoString(C.tare_backend_name(node.backend)), C.GoString(node.detail),
			bool(node.has_operator), uint64(node.operator_id)})
	}
	return
}

func operatorSnapshot(c C.tare_operator_snapshot) OperatorSnapshot {
	return OperatorSnapshot{uint64(c.id), C.GoString(c.name), C.GoString(C.tare_backend_name(c.backend)),
		uint64(c.rows_in), uint64(c.rows_out), uint64(c.batches), time.Duration(c.elapsed_ns),
		uint64(c.bytes_h2d), uint64(c.bytes_d2h), uint64(c.memory_bytes)}
}

func OperatorRegister(h Handle, name, backendName string) (Handle, error) {
	return open(func(s *scope) Handle {
		if backend, ok := s.backend(backendName); ok {
			return Handle(C.tare_operator_register(engine(h), s.text(name), backend))
		}
		return nil
	})
}

func OperatorRelease(h Handle) { C.tare_operator_release(operator(h)) }
func OperatorBatch(h Handle, rowsIn, rowsOut, ns uint64) {
	C.tare_operator_record_batch(operator(h), word(rowsIn), word(rowsOut), word(ns))
}
func OperatorTransfer(h Handle, to, from uint64) {
	C.tare_operator_record_transfer(operator(h), word(to), word(from))
}
func OperatorMemory(h Handle, bytes uint64) { C.tare_operator_set_memory(operator(h), word(bytes)) }
func OperatorRead(h Handle) OperatorSnapshot {
	return operatorSnapshot(C.tare_operator_read(operator(h)))
}

// ---- Checkpoints ----

func recorder(h Handle) *C.tare_checkpoint { return (*C.tare_checkpoint)(h) }

func CheckpointNew(name string) (Handle, error) {
	return open(func(s *scope) Handle { return Handle(C.tare_checkpoint_new(s.text(name))) })
}

func CheckpointRelease(h Handle) { C.tare_checkpoint_release(recorder(h)) }
func CheckpointReset(h Handle)   { C.tare_checkpoint_reset(recorder(h)) }
func CheckpointPhase(h Handle, operation, phase uint32, ns uint64) {
	C.tare_checkpoint_record_phase(recorder(h), C.tare_operation(operation), C.tare_host_phase(phase), word(ns))
}
func CheckpointCache(h Handle, phase uint32, ns uint64) {
	C.tare_checkpoint_record_cache(recorder(h), C.tare_cache_phase(phase), word(ns))
}
func CheckpointSubmitted(h Handle, operation uint32, bytes, commands uint64) {
	C.tare_checkpoint_record_submitted(recorder(h), C.tare_operation(operation), word(bytes), word(commands))
}
func CheckpointIndeterminate(h Handle, operation uint32, bytes, commands uint64) {
	C.tare_checkpoint_record_indeterminate(recorder(h), C.tare_operation(operation), word(bytes), word(commands))
}
func CheckpointReceipt(h Handle, operation uint32, timing, succeeded bool, answer uint32, ns uint64) {
	C.tare_checkpoint_record_receipt(recorder(h), C.tare_operation(operation),
		C.tare_receipt{timing: C.bool(timing), succeeded: C.bool(succeeded), answer: C.tare_answer(answer), elapsed_ns: word(ns)})
}

// This compiles only while the two have one size.
var _ [unsafe.Sizeof(CheckpointSnapshot{})]byte = [C.sizeof_tare_checkpoint_snapshot]byte{}

func CheckpointRead(h Handle) CheckpointSnapshot {
	c := C.tare_checkpoint_read(recorder(h))
	return *(*CheckpointSnapshot)(unsafe.Pointer(&c))
}
