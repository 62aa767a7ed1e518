package prombridge

import (
	"bytes"
	"io"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	tare "tare.example/tare.git/bindings/go"
)

// Collector puts this process's tare series on a registry's page:
//
//	prometheus.MustRegister(prombridge.Collector{})
//
// In a build without libtare it has none.
type Collector struct{}

// Describe sends nothing, since series may be made at any time.
func (Collector) Describe(chan<- *prometheus.Desc) {}

// Collect sends every series that did not come from a Mirror.
func (Collector) Collect(out chan<- prometheus.Metric) {
	families, err := gather()
	if err != nil && err != tare.ErrOff {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
	for name, family := range families {
		if _, theirs := mirrored.Load(name); theirs {
			continue
		}
		collected.Store(name, true)
		desc := prometheus.NewDesc(name, family.GetHelp(), nil, nil)
		for _, metric := range family.Metric {
			out <- parsed{desc, metric}
		}
	}
}

// gather goes through libtare's own text, so that names and buckets are those of `tare serve`.
func gather() (map[string]*dto.MetricFamily, error) {
	snapshot, err := tare.TakeSnapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	var text bytes.Buffer
	if err := snapshot.Write(&text, tare.Prometheus); err != nil {
		return nil, err
	}
	families := map[string]*dto.MetricFamily{}
	for decoder := expfmt.NewDecoder(&text, "text/plain; version=0.0.4"); ; {
		family := &dto.MetricFamily{}
		if err := decoder.Decode(family); err == io.EOF {
			return families, nil
		} else if err != nil {
			return nil, err
		}
		families[family.GetName()] = family
	}
}

type parsed struct {
	desc   *prometheus.Desc
	metric *dto.Metric
}

func (p parsed) Desc() *prometheus.Desc { return p.desc }

func (p parsed) Write(out *dto.Metric) error {
	m := p.metric
	out.Label, out.Counter, out.Gauge, out.Untyped, out.Histogram = m.Label, m.Counter, m.Gauge, m.Untyped, m.Histogram
	return nil
}
