package application

import (
	"cmp"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// Request is what one task asks for. Two can be compared with ==.
type Request struct {
	Resources units.Resources
	Threshold units.Slowdown
	Spread    api.Spread
	GPUType   market.GPUType
	// Labels are joined by commas.
	Labels             string
	Estimate, Walltime units.Seconds
}

func requestOf(stage *api.Stage) Request {
	return Request{stage.Resources, stage.Threshold, stage.Spread, stage.GPUType, strings.Join(stage.Labels, ","), stage.Estimate, stage.Walltime}
}

// In gives a stage whose tasks all make this request.
func (r Request) In(stage api.Stage) api.Stage {
	stage.Resources, stage.Threshold, stage.Spread, stage.GPUType = r.Resources, r.Threshold, r.Spread, r.GPUType
	stage.Labels, stage.Estimate, stage.Walltime, stage.PerTask = splitLabels(r.Labels), r.Estimate, r.Walltime, nil
	stage.CoAllocate = stage.CoAllocate && checkCoAllocation(stage) == nil
	return stage
}

func splitLabels(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

// requestReader reads the text of one key into a stage.
type requestReader func(stage *api.Stage, text string) error

// requestKeys has the keys that may differ from task to task. A file's values and a sweep's are read alike.
var requestKeys = map[string]requestReader{
	"cores":          field(func(s *api.Stage) *int { return &s.Resources.Cores }, yamlfile.Between(1, maxCores)),
	"cores_per_node": field(func(s *api.Stage) *int { return &s.Resources.Cores }, yamlfile.Between(1, maxCores)),
	"memory":         field(func(s *api.Stage) *units.Bytes { return &s.Resources.Memory }, units.ParseBytes),
	"mem_bandwidth":  field(func(s *api.Stage) *units.Bandwidth { return &s.Resources.Bandwidth }, units.ParseBandwidth),
	"lc_threshold":   field(func(s *api.Stage) *units.Slowdown { return &s.Threshold }, units.ParseThreshold),
	"disk":           field(func(s *api.Stage) *units.Bytes { return &s.Resources.Disk }, units.ParseBytes),
	"gpus":           field(func(s *api.Stage) *int { return &s.Resources.GPUs }, yamlfile.Between(0, maxGPUs)),
	"gpu_type":       field(func(s *api.Stage) *market.GPUType { return &s.GPUType }, market.ParseGPUType),
	"labels":         field(func(s *api.Stage) *[]string { return &s.Labels }, parseLabels),
	"nodes":          field(func(s *api.Stage) *int { return &s.Spread.Nodes }, yamlfile.Between(1, maxNodes)),
	"ranks":          field(func(s *api.Stage) *int { return &s.Spread.Ranks }, yamlfile.Between(1, maxAllCores)),
	"exclusive":      field(func(s *api.Stage) *bool { return &s.Spread.Exclusive }, yamlfile.TrueOrFalse),
	"estimate":       field(func(s *api.Stage) *units.Seconds { return &s.Estimate }, parseTaskTime),
	"walltime":       field(func(s *api.Stage) *units.Seconds { return &s.Walltime }, parseTaskTime),
}

func field[T any](target func(*api.Stage) *T, parse func(string) (T, error)) requestReader {
	return func(stage *api.Stage, text string) (err error) {
		*target(stage), err = parse(text)
		return err
	}
}

func parseLabels(text string) (labels []string, err error) {
	for _, word := range splitLabels(text) {
		label, labelErr := sites.ParseLabel(word)
		labels, err = append(labels, label), cmp.Or(err, labelErr)
	}
	return labels, err
}
