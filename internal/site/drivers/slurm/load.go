package slurm

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// loadFormat asks for no name or comment: squeue prints the text of other users unescaped.
// A job's allotment lists GPUs only where AccountingStorageTRES has them, so it asks for the requests too.
const loadFormat = "--Format=JobArrayID:|,TimeLeft:|,NodeList:|,tres-alloc:|,tres-per-node:|,tres-per-job:|"

// tenant is a running job's share of one node.
type tenant struct {
	ours bool
	left time.Duration
	// share has its cores and memory. Its GPUs, as far as squeue tells, are in gpus.
	share units.Resources
	gpus  gresList
}

// addLoad spreads each running job evenly over its nodes, which is all that squeue tells.
func (d *Driver) addLoad(nodes []*node, squeue string) error {
	rows, err := table(squeue, 4)
	if err != nil {
		return err
	}
	byName := make(map[string]*node, len(nodes))
	for _, n := range nodes {
		byName[n.Name] = n
	}
	for _, row := range rows {
		left, limited := duration(row[1])
		if !limited {
			left = batch.UnknownTimeLeft
		}
		names, err := hosts(row[2])
		if err != nil {
			return err
		}
		allotment, requests, _ := strings.Cut(row[3], "|")
		cpus, memory := d.allotted(allotment)
		gpus := gpusOnEachNode(allotment, requests, max(len(names), 1))
		for _, name := range names {
			if n := byName[name]; n != nil {
				share := units.Resources{Cores: int(batch.RoundUp(cpus, len(names)*n.cpusPerCore)), Memory: memory / units.Bytes(len(names))}
				n.tenants = append(n.tenants, tenant{d.jobs.Owns(row[0]), left, share, gpus})
				n.unexplained = n.unexplained.Minus(share)
			}
		}
	}
	// Where all jobs are shown, what is unexplained is only one that ended between the two calls.
	if d.settings.privateJobs {
		for _, n := range nodes {
			if hidden := (units.Resources{Cores: max(n.unexplained.Cores, 0), Memory: max(n.unexplained.Memory, 0)}); hidden != (units.Resources{}) {
				n.tenants = append(n.tenants, tenant{left: batch.UnknownTimeLeft, share: hidden})
			}
		}
	}
	return nil
}

// allotted gives the CPUs and the memory that a job holds.
func (d *Driver) allotted(resources string) (cpus int, memory units.Bytes) {
	tres := tresAmounts(resources)
	if d.settings.allotsMemory {
		memory, _ = units.ParseBytes(tres["mem"]) // A placeholder counts as none.
	}
	return count(tres["cpu"]), memory
}

// gpusOnEachNode takes a job's GPUs from its allotment, or else from its requests for each node and for the whole job.
func gpusOnEachNode(allotment, requests string, nodes int) gresList {
	spread := func(text string) gresList {
		gpus := readGres(text).named("gpu")
		for i := range gpus {
			gpus[i].count /= nodes
		}
		return gpus
	}
	perNode, perJob, _ := strings.Cut(strings.TrimSuffix(requests, "|"), "|")
	most := readGres(perNode).named("gpu") // It wins a tie, as it has the type that the job asked for.
	for _, gpus := range []gresList{spread(allotment), spread(perJob)} {
		if gpus.total() > most.total() {
			most = gpus
		}
	}
	return most
}

// busy gives what others take of a node that is sold with its GPUs of one type. Our jobs on those of another type count as others'.
func (n *node) busy(model market.GPUType) (uses []market.Use) {
	unclaimed, told := n.gpusInUse(model)
	// Ours come first, so that no guess at another's GPUs takes them.
	rank := func(t tenant) int {
		if t.ours {
			return 0
		}
		return 1
	}
	for _, t := range slices.SortedStableFunc(slices.Values(n.tenants), func(a, b tenant) int { return rank(a) - rank(b) }) {
		t.share.GPUs = n.ofModel(t.gpus, model)
		elsewhere := t.share.GPUs == 0 && t.gpus.total() > 0
		if told {
			t.share.GPUs = min(t.share.GPUs, unclaimed)
			unclaimed -= t.share.GPUs
		}
		if !t.ours || elsewhere {
			uses = append(uses, market.Use{Resources: t.share, For: t.left})
		}
	}
	// Any of the others may hold the rest, so it is free only when the last has ended.
	if unclaimed > 0 && len(uses) > 0 {
		last := slices.MaxFunc(uses, func(a, b market.Use) int { return cmp.Compare(a.For, b.For) })
		uses = append(uses, market.Use{Resources: units.Resources{GPUs: unclaimed}, For: last.For})
	}
	return uses
}

// gpusInUse gives the node's own count of its GPUs of a type that are not free, if it has one.
func (n *node) gpusInUse(model market.GPUType) (used int, told bool) {
	gpus := n.gres.named("gpu").of(model)
	used = n.ofModel(n.gresUsed.named("gpu"), model)
	// A GPU of which a job has a share cannot be given whole.
	for _, name := range []string{"shard", "mps"} {
		if taken, all := n.ofModel(n.gresUsed.named(name), model), n.ofModel(n.gres.named(name), model); taken > 0 && all > 0 {
			used += int(batch.RoundUp(taken*gpus, all))
		}
	}
	return min(used, gpus), len(n.gresUsed.named("gpu")) > 0
}

// ofModel counts the entries of a type. On a node with only that type, they need not name it.
func (n *node) ofModel(list gresList, model market.GPUType) int {
	if n.mixesGPUs() {
		return list.of(model)
	}
	return list.total()
}
