package slurm

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// startDelay is Slurm's default batch_sched_delay.
const startDelay = 3 * time.Second

// settings is what matters here of slurm.conf.
type settings struct {
	// allotsMemory says that a job holds memory as it holds cores.
	allotsMemory bool
	// memoryPerCPU says that a job that asks for no memory gets some for each CPU.
	memoryPerCPU bool
	// privateJobs says that the jobs of others are hidden.
	privateJobs bool
	// maxArraySize is above every index of a job array. Zero allows no arrays.
	maxArraySize int
	// switchOf gives the leaf switch of each node, if there is a topology.
	switchOf map[string]string
}

// queue is what a submission needs to know of a cluster's partition.
type queue struct {
	agent.Capacity
	partition    string
	memoryPerCPU bool
	// knowsDisk says that every node has a TmpDisk. Slurm refuses --tmp where none has.
	knowsDisk bool
	switches  batch.SwitchWidth
}

// readSite refreshes Slurm's settings, and lists its partitions and nodes.
func (d *Driver) readSite(ctx context.Context) (partitions []record, nodes []*node, err error) {
	if err := d.readSettings(ctx); err != nil {
		return nil, nil, err
	}
	if partitions, err = show(ctx, "partition", "PartitionName"); err != nil {
		return nil, nil, err
	}
	nodes, err = d.nodes(ctx)
	return partitions, nodes, err
}

// Describe gives each cluster's nodes and limits, in three calls however many clusters there are.
func (d *Driver) Describe(ctx context.Context) ([]agent.Capacity, error) {
	partitions, nodes, err := d.readSite(ctx)
	if err != nil {
		return nil, err
	}
	d.queues = map[string]queue{}
	return batch.DescribeAll(d.site.Clusters, func(cluster sites.Cluster) (agent.Capacity, error) {
		partition, err := openPartition(partitions, cluster.Queue)
		if err != nil {
			return agent.Capacity{}, err
		}
		q, err := offer(cluster, partition, nodes)
		if err == nil {
			q.memoryPerCPU = q.memoryPerCPU || d.settings.memoryPerCPU
			d.queues[cluster.Name] = q
		}
		return q.Capacity, err
	})
}

func (d *Driver) readSettings(ctx context.Context) error {
	if d.settings != nil {
		return nil
	}
	output, err := batch.Run(ctx, "scontrol", "show", "config")
	if err != nil {
		return err
	}
	has := func(pattern string) bool { return regexp.MustCompile(`(?mi)^` + pattern).MatchString(output) }
	d.settings = &settings{
		allotsMemory: has(`SelectTypeParameters *=.*MEMORY`),
		memoryPerCPU: has(`(Def|Max)MemPerCPU *= *[1-9]`),
		privateJobs:  has(`PrivateData *=.*jobs`),
	}
	if size := regexp.MustCompile(`(?m)^MaxArraySize *= *([0-9]+)`).FindStringSubmatch(output); size != nil {
		d.settings.maxArraySize = count(size[1])
	}
	if has(`TopologyPlugin *=.*tree`) {
		d.settings.switchOf = leafSwitches(ctx)
	}
	return nil
}

func show(ctx context.Context, entity, key string) ([]record, error) {
	output, err := batch.Run(ctx, "scontrol", "--all", "--oneliner", "show", entity)
	return records(output, key), err
}

// openPartition finds a partition, or the default one for no name.
func openPartition(partitions []record, name string) (record, error) {
	var names []string
	for _, partition := range partitions {
		found := partition["PartitionName"]
		names = append(names, found)
		if found != name && (name != "" || partition["Default"] != "YES") {
			continue
		}
		if state := partition["State"]; state != "UP" {
			return nil, fmt.Errorf("%w: the partition %s is in the state %s", batch.ErrClosed, found, state)
		}
		if least := count(partition["MinNodes"]); least > 1 {
			return nil, fmt.Errorf("the partition %s takes no job of under %d nodes, and most leases have one", found, least)
		}
		return partition, nil
	}
	known := cmp.Or(strings.Join(names, ", "), "none")
	if name == "" {
		return nil, fmt.Errorf("there is no default partition, so give a queue; Slurm has %s", known)
	}
	return nil, fmt.Errorf("there is no partition %q; Slurm has %s", name, known)
}

func offer(cluster sites.Cluster, partition record, nodes []*node) (queue, error) {
	var up []batch.Node
	matched := false
	for _, n := range nodes {
		if !slices.Contains(n.partitions, partition["PartitionName"]) {
			continue
		}
		if met, _ := satisfies(n.features, cluster.Properties); !met { // New has checked the syntax.
			continue
		}
		matched = true
		if !n.up {
			continue
		}
		if cpus := count(partition["MaxCPUsPerNode"]); cpus > 0 {
			cluster.CoresPerNode = batch.Least(cluster.CoresPerNode, max(cpus/n.cpusPerCore, 1))
		}
		up = append(up, n.Node)
	}
	if !matched {
		return queue{}, fmt.Errorf("no node of the partition %s matches the properties %q", partition["PartitionName"], cluster.Properties)
	}
	cluster.Memory = batch.Least(cluster.Memory, mebibytes(partition["MaxMemPerNode"]))
	capacity, err := batch.Offer(cluster, up)
	if err != nil {
		return queue{}, err
	}
	capacity.StartDelay = startDelay
	capacity.MaxWalltime, _ = duration(partition["MaxTime"])
	capacity.MaxNodes = count(partition["MaxNodes"])
	return queue{
		Capacity: capacity, partition: partition["PartitionName"], knowsDisk: batch.KnownDisk(up) > 0, switches: batch.WidestSwitch(up),
		memoryPerCPU: count(partition["DefMemPerCPU"]) > 0 || count(partition["MaxMemPerCPU"]) > 0,
	}, nil
}
