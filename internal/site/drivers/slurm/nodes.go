package slurm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// node is a node as scontrol shows it.
type node struct {
	batch.Node
	state                nodeState
	partitions, features []string
	// cpusPerCore is above one where Slurm counts hardware threads.
	cpusPerCore    int
	coresPerSocket int
	gres, gresUsed gresList
	tenants        []tenant
	// unexplained is what is allotted of it, less the jobs seen so far.
	unexplained units.Resources
}

// nodes gives all nodes, with the use that others make of them.
func (d *Driver) nodes(ctx context.Context) ([]*node, error) {
	shown, err := show(ctx, "node", "NodeName")
	if err != nil {
		return nil, err
	}
	output, err := batch.Run(ctx, "squeue", "--all", "--states=RUNNING,CONFIGURING,COMPLETING", loadFormat)
	if err != nil {
		return nil, err
	}
	nodes := make([]*node, len(shown))
	for i, r := range shown {
		nodes[i] = readNode(r)
		nodes[i].Switch = d.settings.tree.leafOf[nodes[i].Name]
	}
	return nodes, d.addLoad(nodes, output)
}

func readNode(r record) *node {
	cpus := max(count(r["CPUTot"]), 1)
	n := &node{
		state:       readState(r["State"]),
		gres:        readGres(r["Gres"]),
		gresUsed:    readGres(cmp.Or(r["GresUsed"], r["AllocTRES"])),
		partitions:  strings.Split(r["Partitions"], ","),
		features:    strings.Split(r["AvailableFeatures"], ","),
		cpusPerCore: max(cpus/cmp.Or(count(r["Sockets"])*count(r["CoresPerSocket"]), cpus), 1),
	}
	n.Name, n.coresPerSocket = r["NodeName"], count(r["CoresPerSocket"])
	n.Size.Cores = max(cmp.Or(count(r["CPUEfctv"]), cpus)/n.cpusPerCore, 1)
	n.Size.Disk = mebibytes(r["TmpDisk"])
	if n.cpusPerCore > 1 {
		n.Variant = fmt.Sprint(n.cpusPerCore, "t")
	}
	// A node whose memory was never configured has 1 MB.
	if memory := mebibytes(r["RealMemory"]) - mebibytes(r["MemSpecLimit"]); memory > units.MiB {
		n.Size.Memory = memory
	}
	n.unexplained = units.Resources{Cores: count(r["CPUAlloc"]) / n.cpusPerCore, Memory: mebibytes(r["AllocMem"])}
	return n
}

// nodeState says whose jobs a node takes.
type nodeState int

const (
	outOfService nodeState = iota
	inService
	// inReservation takes only the jobs of a reservation.
	inReservation
)

// readState reads a state such as "IDLE+DRAIN". A node that is powered down to save energy is in service.
func readState(state string) nodeState {
	words := strings.Split(strings.TrimRight(state, "~#%!-"), "+")
	has := func(some ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(some, word) })
	}
	switch {
	case !slices.Contains([]string{"IDLE", "MIXED", "ALLOCATED", "RESERVED"}, words[0]),
		has("DRAIN", "FAIL", "NOT_RESPONDING", "INVALID_REG", "REBOOT_REQUESTED", "REBOOT_ISSUED"):
		return outOfService
	case has("RESERVED", "MAINT", "MAINTENANCE"):
		return inReservation
	}
	return inService
}

func (n *node) mixesGPUs() bool { return len(n.gres.named("gpu").models()) > 1 }

// byGPUType gives the node once for each type of its GPUs, with only those, or once if it has none.
func (n *node) byGPUType() (sold []batch.Node) {
	gpus := n.gres.named("gpu")
	models := gpus.models()
	if len(models) == 0 {
		models = []market.GPUType{""}
	}
	for _, model := range models {
		one := n.Node
		one.GPUType, one.Size.GPUs, one.Busy = model, gpus.of(model), n.busy(model)
		sold = append(sold, one)
	}
	return sold
}
