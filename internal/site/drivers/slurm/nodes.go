package slurm

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// node is a node as scontrol shows it.
type node struct {
	batch.Node
	up                   bool
	partitions, features []string
	// cpusPerCore is above one where Slurm counts hardware threads.
	cpusPerCore int
	// unexplained is what is allotted of it, less the jobs seen so far.
	unexplained units.Resources
}

// nodes gives all nodes, with the use that others make of them.
func (d *Driver) nodes(ctx context.Context) ([]*node, error) {
	shown, err := show(ctx, "node", "NodeName")
	if err != nil {
		return nil, err
	}
	// It asks for no name or comment: squeue prints the text of other users unescaped.
	output, err := batch.Run(ctx, "squeue", "--all", "--states=RUNNING,CONFIGURING,COMPLETING", "--Format=JobArrayID:|,TimeLeft:|,NodeList:|,tres-alloc:|")
	if err != nil {
		return nil, err
	}
	nodes := make([]*node, len(shown))
	for i, r := range shown {
		nodes[i] = readNode(r)
		nodes[i].Switch = d.settings.switchOf[nodes[i].Name]
	}
	return nodes, d.addLoad(nodes, output)
}

// leafSwitches gives the switch of each node in a tree. If Slurm does not tell, jobs ask for no switch.
func leafSwitches(ctx context.Context) map[string]string {
	output, _ := batch.Run(ctx, "scontrol", "show", "topology")
	switchOf := map[string]string{}
	for _, r := range records(output, "SwitchName") {
		if r["Level"] != "0" {
			continue
		}
		names, _ := hosts(r["Nodes"])
		for _, name := range names {
			switchOf[name] = r["SwitchName"]
		}
	}
	return switchOf
}

func readNode(r record) *node {
	cpus := max(count(r["CPUTot"]), 1)
	n := &node{
		up:          usable(r["State"]),
		partitions:  strings.Split(r["Partitions"], ","),
		features:    strings.Split(r["AvailableFeatures"], ","),
		cpusPerCore: max(cpus/cmp.Or(count(r["Sockets"])*count(r["CoresPerSocket"]), cpus), 1),
	}
	n.Name = r["NodeName"]
	n.Size.Cores = max(cmp.Or(count(r["CPUEfctv"]), cpus)/n.cpusPerCore, 1)
	n.Size.Disk, n.Size.GPUs = mebibytes(r["TmpDisk"]), gpusIn(r["Gres"])
	// A node whose memory was never configured has 1 MB.
	if memory := mebibytes(r["RealMemory"]) - mebibytes(r["MemSpecLimit"]); memory > units.MiB {
		n.Size.Memory = memory
	}
	n.unexplained = units.Resources{Cores: count(r["CPUAlloc"]) / n.cpusPerCore, Memory: mebibytes(r["AllocMem"])}
	return n
}

// usable reports whether a node in a state such as "IDLE+DRAIN" takes new jobs.
// One that is powered down to save energy does.
func usable(state string) bool {
	words := strings.Split(strings.TrimRight(state, "~#%!-"), "+")
	barred := []string{"DRAIN", "FAIL", "MAINT", "MAINTENANCE", "RESERVED", "NOT_RESPONDING", "INVALID_REG", "REBOOT_REQUESTED", "REBOOT_ISSUED"}
	return slices.Contains([]string{"IDLE", "MIXED", "ALLOCATED"}, words[0]) &&
		!slices.ContainsFunc(words, func(word string) bool { return slices.Contains(barred, word) })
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
		cpus, gpus, memory := d.allotted(row[3])
		for _, name := range names {
			n := byName[name]
			if n == nil {
				continue
			}
			share := units.Resources{Cores: int(batch.RoundUp(cpus, len(names)*n.cpusPerCore)), Memory: memory / units.Bytes(len(names)), GPUs: gpus / len(names)}
			n.unexplained = n.unexplained.Minus(share)
			if !d.jobs.Owns(row[0]) {
				n.Busy = append(n.Busy, market.Use{Resources: share, For: left})
			}
		}
	}
	// Where all jobs are shown, what is unexplained is only one that ended between the two calls.
	if d.settings.privateJobs {
		for _, n := range nodes {
			hidden := units.Resources{Cores: max(n.unexplained.Cores, 0), Memory: max(n.unexplained.Memory, 0)}
			n.Busy = append(n.Busy, market.Use{Resources: hidden, For: batch.UnknownTimeLeft})
		}
	}
	return nil
}

// allotted reads a list such as "cpu=8,mem=2G,node=2".
func (d *Driver) allotted(resources string) (cpus, gpus int, memory units.Bytes) {
	for item := range strings.SplitSeq(strings.TrimSuffix(resources, "|"), ",") {
		switch name, amount, _ := strings.Cut(item, "="); {
		case name == "cpu":
			cpus = count(amount)
		case name == "gres/gpu":
			gpus = count(amount)
		case name == "mem" && d.settings.allotsMemory:
			memory, _ = units.ParseBytes(amount) // A placeholder counts as none.
		}
	}
	return cpus, gpus, memory
}

var gpuResource = regexp.MustCompile(`(?:^|,)gpu(?::[^:,(]+)?:(\d+)\b`)

// gpusIn counts those of a list such as "gpu:a100:2(S:0,1),gpu:v100:1,nic:2".
func gpusIn(resources string) (gpus int) {
	for _, match := range gpuResource.FindAllStringSubmatch(resources, -1) {
		gpus += count(match[1])
	}
	return gpus
}
