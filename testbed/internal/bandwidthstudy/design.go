package bandwidthstudy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/units"
)

const (
	maxNodes, maxCoresPerNode, maxJobs, maxConfigurations = 256, 256, 2000, 100
	maxTime                                               = 7 * 24 * time.Hour
	defaultGrace                                          = 5 * time.Minute
)

// Design is what an experiment file says of this kind of study.
type Design struct {
	nodes  int
	node   units.Resources
	policy oar.Policy
	// grace is how long a job may pass its walltime before it is killed.
	grace time.Duration

	jobs         int
	meanGap      time.Duration
	mixes        []mix
	applications [classes][]application

	thresholds []units.Slowdown
	// penalty lists the values of the penalty option (on, off) to compare.
	penalty []bool
	reqTime bool
}

// class says how much bandwidth an application takes.
type class int

const (
	low class = iota
	medium
	high
	classes
)

func (c class) String() string { return [classes]string{"low", "medium", "high"}[c] }

// mix gives the percent of the jobs that are of each class.
type mix struct {
	name    string
	percent [classes]int
}

type application struct {
	name  string
	tasks int
	// run is the application's runtime when nothing slows it.
	run time.Duration
	// bandwidth is the memory bandwidth that each task uses.
	bandwidth units.Bandwidth
}

// Readers fill the design from the keys of a file.
func (d *Design) Readers(string) map[string]yamlfile.Reader {
	return map[string]yamlfile.Reader{
		"cluster":      d.readCluster,
		"policy":       yamlfile.Into(&d.policy, func(text string) (oar.Policy, error) { return oar.ParsePolicy(spelling.Fold(text)) }),
		"kill_after":   yamlfile.Into(&d.grace, timeFrom(0)),
		"jobs":         yamlfile.Into(&d.jobs, yamlfile.Between(1, maxJobs)),
		"mean_gap":     yamlfile.Into(&d.meanGap, timeFrom(0)),
		"mixes":        study.List(&d.mixes, readMix, func(m mix) string { return m.name }),
		"applications": d.readApplications,
		"thresholds":   values(&d.thresholds, units.ParseThreshold),
		"penalty":      values(&d.penalty, yamlfile.TrueOrFalse),
		"req_time":     yamlfile.Into(&d.reqTime, yamlfile.TrueOrFalse),
	}
}

// Complete checks what no single key can tell, and fills in the defaults.
func (d *Design) Complete(file *yamlfile.Node) error {
	for _, key := range []string{"cluster", "jobs", "mean_gap", "mixes", "applications", "thresholds"} {
		if file.Find(key) == file {
			return file.Errorf("%q is missing; add it", key)
		}
	}
	if file.Find("kill_after") == file {
		d.grace = defaultGrace
	}
	d.policy = cmp.Or(d.policy, oar.EASY)
	if d.penalty == nil {
		d.penalty = []bool{false}
	}
	if len(d.mixes)*len(d.rules()) > maxConfigurations {
		return file.Find("mixes").Errorf("with the thresholds they make more than the limit of %d configurations; split the experiment", maxConfigurations)
	}
	for c := range classes {
		if d.applications[c] == nil && slices.ContainsFunc(d.mixes, func(m mix) bool { return m.percent[c] > 0 }) {
			return file.Find("applications").Errorf("a mix has %s jobs, and there is no such application; add one", c)
		}
	}
	return nil
}

func (d *Design) cores() int { return d.nodes * d.node.Cores }

func (d *Design) readCluster(n *yamlfile.Node) error {
	return n.Decode(yamlfile.Keys{Required: []string{"nodes", "cores_per_node", "mem_bandwidth"}, Readers: map[string]yamlfile.Reader{
		"nodes":          yamlfile.Into(&d.nodes, yamlfile.Between(1, maxNodes)),
		"cores_per_node": yamlfile.Into(&d.node.Cores, yamlfile.Between(1, maxCoresPerNode)),
		"mem_bandwidth":  yamlfile.Into(&d.node.Bandwidth, units.ParseBandwidth),
	}})
}

func readMix(n *yamlfile.Node) (m mix, err error) {
	readers := map[string]yamlfile.Reader{"name": yamlfile.Into(&m.name, study.ParseName)}
	for c := range classes {
		readers[c.String()] = yamlfile.Into(&m.percent[c], yamlfile.Between(0, 100))
	}
	if err := n.Decode(yamlfile.Keys{Required: []string{"name"}, Readers: readers}); err != nil {
		return m, err
	}
	if sum := m.percent[low] + m.percent[medium] + m.percent[high]; sum != 100 {
		return m, n.Errorf("high, medium and low are percents of the jobs, and add up to %d; make it 100", sum)
	}
	return m, nil
}

func (d *Design) readApplications(n *yamlfile.Node) error {
	readers := map[string]yamlfile.Reader{}
	for c := range classes {
		readers[c.String()] = study.List(&d.applications[c], readApplication, func(a application) string {
			return a.name + ", " + strconv.Itoa(a.tasks) + " tasks for " + units.FormatDuration(a.run)
		})
	}
	return n.Decode(yamlfile.Keys{Readers: readers})
}

func readApplication(n *yamlfile.Node) (a application, err error) {
	err = n.Decode(yamlfile.Keys{Required: []string{"name", "tasks", "time", "mem_bandwidth"}, Readers: map[string]yamlfile.Reader{
		"name":          yamlfile.Into(&a.name, study.ParseName),
		"tasks":         yamlfile.Into(&a.tasks, yamlfile.Between(1, maxNodes*maxCoresPerNode)),
		"time":          yamlfile.Into(&a.run, timeFrom(time.Second)),
		"mem_bandwidth": yamlfile.Into(&a.bandwidth, units.ParseBandwidth),
	}})
	return a, err
}

// values reads a list of single values.
func values[T any](target *[]T, parse func(string) (T, error)) yamlfile.Reader {
	read := func(n *yamlfile.Node) (value T, err error) {
		err = yamlfile.Into(&value, parse)(n)
		return value, err
	}
	return study.List(target, read, func(value T) string { return fmt.Sprint(value) })
}

func timeFrom(least time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		d, err := units.ParseDuration(text)
		if err == nil && (d < least || d > maxTime) {
			err = fmt.Errorf("%q is not from %s to %s", text, units.FormatDuration(least), units.FormatDuration(maxTime))
		}
		return d, err
	}
}
