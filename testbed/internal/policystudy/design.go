package policystudy

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/testbed/metrics"
	"github.com/gridbroker/gridbroker/testbed/replay"
	"github.com/gridbroker/gridbroker/units"
)

const maxCores, maxJobs, maxPairs = 10_000_000, 10_000_000, 100

// Design is what an experiment file says of this kind of study.
type Design struct {
	platforms []platform
	sources   []source
	policies  []oar.Policy
	estimates []replay.Estimates
	orders    []replay.Order
	quantum   time.Duration
	// compared are the two policies to compare job by job, if any.
	compared []oar.Policy
}

type platform struct {
	name string
	// cores is zero to take the size of the machine from the log.
	cores int
	metrics.Options
}

// source is a workload: the log in a file, or else one to generate.
type source struct {
	name, file string
	jobs       int
	load       float64
}

// Readers fill the design from the keys of a file that lies in dir.
func (d *Design) Readers(dir string) map[string]yamlfile.Reader {
	return map[string]yamlfile.Reader{
		"platforms": study.List(&d.platforms, readPlatform, func(p platform) string { return p.name }),
		"workloads": study.List(&d.sources, func(n *yamlfile.Node) (source, error) { return readSource(n, dir) }, func(s source) string { return s.name }),
		"policies":  study.Words(&d.policies, oar.ParsePolicy),
		"estimates": study.Words(&d.estimates, replay.ParseEstimates),
		"orders":    study.Words(&d.orders, parseOrder),
		"compare":   study.Words(&d.compared, oar.ParsePolicy),
		"quantum":   yamlfile.Into(&d.quantum, parseQuantum),
	}
}

// UseTrace replaces the workloads by one log, and the platforms by the log's machine. That machine has the
// node size and the price of the first platform. If cores is zero, the log gives the number of cores.
func (d *Design) UseTrace(path string, cores int) {
	machine := platform{name: "the log's machine", cores: cores}
	if len(d.platforms) > 0 {
		machine.Options = d.platforms[0].Options
	}
	d.platforms, d.sources = []platform{machine}, []source{{name: filepath.Base(path), file: path}}
}

// Complete checks what no single key can tell, and fills in the defaults.
func (d *Design) Complete(file *yamlfile.Node) error {
	if len(d.platforms) == 0 {
		d.platforms = []platform{{name: "the log's machine"}}
	}
	if len(d.estimates) == 0 {
		d.estimates = []replay.Estimates{replay.User}
	}
	generates := slices.ContainsFunc(d.sources, func(s source) bool { return s.file == "" })
	switch {
	case len(d.sources) == 0:
		return file.Errorf(`"workloads" is missing; add it, or name a log with --trace`)
	case len(d.policies) == 0:
		return file.Errorf(`"policies" is missing; add it`)
	case len(d.platforms)*len(d.sources) > maxPairs:
		return file.Find("workloads").Errorf("with the platforms they make more than the limit of %d pairs; split the experiment", maxPairs)
	case generates && slices.ContainsFunc(d.platforms, func(p platform) bool { return p.cores == 0 }):
		return file.Find("platforms").Errorf("a generated workload needs platforms, each with its cores")
	case d.compared == nil:
		d.compared = d.policies[:min(len(d.policies), 2)]
	case len(d.compared) != 2 || !slices.Contains(d.policies, d.compared[0]) || !slices.Contains(d.policies, d.compared[1]):
		return file.Find("compare").Errorf("name two of those under policies")
	}
	return nil
}

func readPlatform(n *yamlfile.Node) (p platform, err error) {
	err = n.Decode(yamlfile.Keys{Required: []string{"name"}, Readers: map[string]yamlfile.Reader{
		"name":           yamlfile.Into(&p.name, study.ParseName),
		"cores":          yamlfile.Into(&p.cores, yamlfile.Between(1, maxCores)),
		"cores_per_node": yamlfile.Into(&p.CoresPerNode, yamlfile.Between(1, maxCores)),
		"price": yamlfile.Into(&p.Price, func(text string) (*units.Credits, error) {
			price, err := units.ParseCredits(text)
			return &price, err
		}),
	}})
	return p, err
}

func readSource(n *yamlfile.Node, dir string) (s source, err error) {
	err = n.Decode(yamlfile.Keys{Required: []string{"name"}, Readers: map[string]yamlfile.Reader{
		"name": yamlfile.Into(&s.name, study.ParseName),
		"file": yamlfile.Into(&s.file, yamlfile.AsTyped),
		"jobs": yamlfile.Into(&s.jobs, yamlfile.Between(1, maxJobs)),
		"load": yamlfile.Into(&s.load, study.ParseLoad),
	}})
	if isLog := s.file != ""; isLog == (s.jobs > 0) || isLog == (s.load > 0) {
		return s, cmp.Or(err, n.Errorf("give either a file, or both jobs and load"))
	}
	if s.file != "" && !filepath.IsAbs(s.file) {
		s.file = filepath.Join(dir, s.file)
	}
	return s, err
}

func parseOrder(text string) (replay.Order, error) {
	if order := replay.Order(text); order == replay.FCFS || order == replay.Shortest {
		return order, nil
	}
	return "", fmt.Errorf("%q is neither %s nor %s", text, replay.FCFS, replay.Shortest)
}

func parseQuantum(text string) (time.Duration, error) {
	quantum, err := units.ParseDuration(text)
	if err == nil && quantum < time.Second {
		err = errors.New("give a second or more")
	}
	return quantum, err
}
