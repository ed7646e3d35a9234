package oar

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/oar/internal/selection"
	"github.com/gridbroker/gridbroker/oar/topology"
)

// Selector names a rule for where a job runs. It chooses among the nodes that
// have the job's memory and disk and, but for Consumable, keep every threshold.
type Selector string

const (
	// FirstFit takes nodes in the order of [Options.Nodes].
	FirstFit = Selector(selection.FirstFit)
	// BestFit takes the nodes with the fewest free cores.
	BestFit = Selector(selection.BestFit)
	// FastestFirst takes the nodes with the highest speed.
	FastestFirst = Selector(selection.FastestFirst)
	// Random takes nodes in an order that follows from [Options.Seed].
	Random = Selector(selection.Random)
	// SNP takes the nodes with the most free cores times speed.
	SNP = Selector(selection.SNP)
	// SNS takes the fastest nodes, and of those the ones with the most free cores.
	SNS = Selector(selection.SNS)
	// FTSCP takes the leaf switches with the most free cores times speed, and their nodes as SNP.
	FTSCP = Selector(selection.FTSCP)
	// FTSC takes the leaf switches with the most free cores, and their nodes as SNP.
	FTSC = Selector(selection.FTSC)
	// MC1x1 fills square shells around the best centre of a torus.
	MC1x1 = Selector(selection.MC1x1)
	// MC1x1Inc improves on MC1x1 by swaps, while the summed distance falls.
	MC1x1Inc = Selector(selection.MC1x1Inc)
	// SDM takes the cores around the centre that gives the least summed distance.
	SDM = Selector(selection.SDM)
	// MDM takes the cores around the centre that gives the least radius.
	MDM = Selector(selection.MDM)
	// LessConsume takes the nodes on which memory bandwidth slows the job the least.
	LessConsume Selector = "less-consume"
	// Consumable is FirstFit with no regard for bandwidth and thresholds.
	Consumable Selector = "consumable"
)

// ParseSelector reads the name of a selector. No name is FirstFit.
func ParseSelector(name string) (Selector, error) {
	s := cmp.Or(Selector(name), FirstFit)
	if s == LessConsume || s == Consumable || slices.Contains(selection.Names(), selection.Name(s)) {
		return s, nil
	}
	var known []string
	for _, name := range selection.Names() {
		known = append(known, string(name))
	}
	return "", fmt.Errorf("unknown node selector %.40q: there are %s", name, list(append(known, string(LessConsume), string(Consumable))))
}

// graph builds the network between the nodes.
func (o Options) graph() (*topology.Graph, error) {
	var names, switches []string
	for _, node := range o.Nodes {
		names, switches = append(names, node.Name), append(switches, node.Switch)
	}
	if o.Topology != nil {
		return o.Topology.Build(names)
	}
	return topology.FromSwitches(names, switches).Build(names)
}

// rule gives what places a job when its penalty does not decide.
func (s Selector) rule(options Options, graph *topology.Graph) (selection.Rule, error) {
	var speeds []float64
	for _, node := range options.Nodes {
		speeds = append(speeds, cmp.Or(node.Speed, 1))
	}
	if s == LessConsume || s == Consumable {
		s = FirstFit
	}
	return selection.New(selection.Name(s), selection.Cluster{Speeds: speeds, Graph: graph, Seed: options.Seed})
}
