package oar

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// Survey gives a cluster for each value of the property "cluster" or, where the site has none, for the
// nodes with GPUs and those without. Each has the queue and the type of job that its nodes need.
func Survey(ctx context.Context) (found []batch.Finding, _ error) {
	resources, err := resourcesOf(ctx, sites.Cluster{})
	if err != nil {
		return nil, err
	}
	d := new(Driver)
	for _, g := range groupsOf(resources) {
		var kinds []agent.Capacity
		var parts []batch.Part
		reached, way, err := d.reach(ctx, g.resources, "", nil)
		if g.cluster.Queue = way.queue; way.addsExotic {
			g.cluster.SubmitArgs = []string{"-t", exoticType}
		}
		if err == nil {
			parts, err = batch.Split(sites.Site{}, g.cluster, nodesOf(reached, nil, time.Now()))
		}
		if err == nil {
			kinds, err = batch.DescribeParts(parts, func(part batch.Part) (agent.Capacity, error) { return offer(part, reached) })
		}
		if err != nil {
			kinds = []agent.Capacity{{}}
		}
		found = append(found, batch.Find(g.cluster, kinds[0], err, kinds[1:]...))
	}
	return found, nil
}

// group is the resources that one cluster would have.
type group struct {
	cluster   sites.Cluster
	resources []resource
}

func groupsOf(resources []resource) []group {
	withGPUs := slices.ContainsFunc(resources, resource.hasGPU)
	withNames := slices.ContainsFunc(resources, func(r resource) bool { return r.Cluster != "" })
	byName := map[string]group{}
	for _, r := range resources {
		cluster := sites.Cluster{Name: "main"}
		switch {
		case nameForm().MatchString(string(r.Cluster)):
			cluster = sites.Cluster{Name: string(r.Cluster), Properties: fmt.Sprintf("cluster = '%s'", r.Cluster)}
		case withNames && r.Cluster == "":
			cluster.Properties = "cluster IS NULL OR cluster = ''"
		case r.hasGPU():
			cluster = sites.Cluster{Name: "gpu", Properties: "gpu > 0"}
		case withGPUs:
			cluster.Properties = "gpu IS NULL OR gpu = 0"
		}
		byName[cluster.Name] = group{cluster, append(byName[cluster.Name].resources, r)}
	}
	var groups []group
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		for _, g := range byName[name].splitBy("production", func(r resource) bool { return r.Production == yes }) {
			groups = append(groups, g.splitBy("exotic", func(r resource) bool { return r.Exotic == yes })...)
		}
	}
	return groups
}

// splitBy makes a cluster of their own of the nodes that have a property, if only some have it.
func (g group) splitBy(name string, has func(resource) bool) []group {
	var with, without group
	for _, r := range g.resources {
		if has(r) {
			with.resources = append(with.resources, r)
		} else {
			without.resources = append(without.resources, r)
		}
	}
	if len(with.resources) == 0 || len(without.resources) == 0 {
		return []group{g}
	}
	within := ""
	if g.cluster.Properties != "" {
		within = "(" + g.cluster.Properties + ") AND "
	}
	without.cluster = sites.Cluster{Name: g.cluster.Name, Properties: fmt.Sprintf("%s(%s IS NULL OR %[2]s <> 'YES')", within, name)}
	with.cluster = sites.Cluster{Name: g.cluster.Name + "-" + name, Properties: within + name + " = 'YES'"}
	return []group{without, with}
}
