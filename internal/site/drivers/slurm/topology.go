package slurm

import (
	"context"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
)

// tree is Slurm's topology. The zero value is a site with none.
type tree struct {
	// leafOf gives the leaf switch of each node, and above every switch that it is under.
	leafOf map[string]string
	above  map[string][]string
}

// readTree asks for the switches. If Slurm does not tell, jobs ask for no switch.
func readTree(ctx context.Context) tree {
	output, _ := batch.Run(ctx, "scontrol", "show", "topology")
	t := tree{leafOf: map[string]string{}, above: map[string][]string{}}
	for _, r := range records(output, "SwitchName") {
		names, _ := hosts(r["Nodes"])
		for _, name := range names {
			t.above[name] = append(t.above[name], r["SwitchName"])
			if r["Level"] == "0" {
				t.leafOf[name] = r["SwitchName"]
			}
		}
	}
	return t
}

// mostNodes is how many of these nodes one job can have, since Slurm keeps a job under one switch. Zero is all.
func (t tree) mostNodes(nodes []batch.Node) (most int) {
	under := map[string]int{}
	for _, node := range nodes {
		for _, name := range t.above[node.Name] {
			under[name]++
			most = max(most, under[name])
		}
	}
	if most == len(nodes) {
		return 0
	}
	return most
}
