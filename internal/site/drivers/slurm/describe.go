package slurm

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// startDelay is Slurm's default batch_sched_delay.
const startDelay = 3 * time.Second

// settings is what matters here of slurm.conf.
type settings struct {
	// allotsMemory says that a job holds memory as it holds cores.
	allotsMemory bool
	memory       memoryRules
	billing      billingSettings
	accounting   accountingSettings
	// privateJobs says that the jobs of others are hidden.
	privateJobs bool
	// maxArraySize is above every index of a job array. Zero allows no arrays.
	maxArraySize int
	tree         tree
}

// queue is what a submission needs to know of the like nodes that one offer sells.
type queue struct {
	agent.Capacity
	partition, constraint string
	request               request
	placement             placement
	memory                memoryRules
	// cpusPerCore is how many CPUs of a core a job gets, and nodeCores the most cores that a node really has.
	cpusPerCore, nodeCores int
	// billedCPUsPerCore counts the threads of a core that are billed, whether or not the job may use them.
	billedCPUsPerCore int
	// givesWholeNodes says that every job gets all the CPUs of its nodes.
	givesWholeNodes bool
	// mixesGPUs says that a node has GPUs of another type too.
	mixesGPUs bool
	// knowsDisk says that every node has a TmpDisk. Slurm refuses --tmp where none has.
	knowsDisk bool
	switches  batch.SwitchWidth
}

// readSite refreshes Slurm's settings, and lists its partitions and nodes.
func (d *Driver) readSite(ctx context.Context) (partitions []record, nodes []*node, err error) {
	if err := d.readSettings(ctx); err != nil {
		return nil, nil, err
	}
	d.readAccounting(ctx)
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
	var p pool // That of the cluster in hand.
	nodesOf := func(cluster sites.Cluster) ([]batch.Node, error) {
		partition, err := openPartition(partitions, cluster.Queue)
		if err != nil {
			return nil, err
		}
		if p, err = poolOf(cluster, d.requests[cluster.Name], partition, nodes); err != nil {
			return nil, err
		}
		if err := p.readReservation(ctx); err != nil {
			return nil, err
		}
		return p.forSale()
	}
	return batch.DescribeAll(d.site, nodesOf, func(part batch.Part) (agent.Capacity, error) {
		q, err := d.offer(p, part)
		if err == nil {
			d.queues[q.Cluster] = q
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
	config := record{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(line, "=")
		config[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	has := func(pattern string) bool { return regexp.MustCompile(`(?mi)^` + pattern).MatchString(output) }
	d.settings = &settings{
		allotsMemory: has(`SelectTypeParameters *=.*MEMORY`),
		memory:       readMemoryRules(config),
		billing:      readBillingSettings(config),
		accounting:   readAccountingSettings(config),
		privateJobs:  has(`PrivateData *=.*jobs`),
		maxArraySize: count(config["MaxArraySize"]),
	}
	if has(`TopologyPlugin *=.*tree`) {
		d.settings.tree = readTree(ctx)
	}
	return nil
}

func show(ctx context.Context, entity, key string) ([]record, error) {
	// Only the details of a node have its GPUs in use.
	output, err := batch.Run(ctx, "scontrol", "--all", "--details", "--oneliner", "show", entity)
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

// offer describes one part of a pool.
func (d *Driver) offer(p pool, part batch.Part) (queue, error) {
	nodes, placement := p.place(part)
	cluster, partition, up := part.Cluster, p.partition, part.Up()
	q := queue{
		partition: partition["PartitionName"], constraint: cluster.Properties, request: p.request, placement: placement, cpusPerCore: nodes[0].cpusPerCore,
		memory: readMemoryRules(partition).over(d.settings.memory), knowsDisk: batch.KnownDisk(up) > 0, switches: batch.WidestSwitch(up),
	}
	cores := cluster.CoresPerNode
	for _, n := range nodes {
		cores, q.nodeCores, q.mixesGPUs = batch.Least(cores, n.Size.Cores), max(q.nodeCores, n.Size.Cores), q.mixesGPUs || n.mixesGPUs()
	}
	if cpus := count(partition["MaxCPUsPerNode"]); cpus > 0 {
		cores = min(cores, max(cpus/q.cpusPerCore, 1))
	}
	q.givesWholeNodes = d.settings.billing.givesWholeNodes(partition, p.request)
	if p.request.oneThread() || d.settings.billing.allots(partition, "CPU") && !q.givesWholeNodes {
		q.cpusPerCore = 1
	}
	ofCPU, ofNode := q.memory.limits(d.memoryForm[q.partition])
	coreMemory := ofCPU * units.Bytes(q.cpusPerCore)
	cluster.CoresPerNode, cluster.Memory = cores, batch.Least(cluster.Memory, batch.Least(ofNode, coreMemory*units.Bytes(cores)))
	var err error
	if q.Capacity, err = batch.Offer(cluster, up); err != nil {
		return q, err
	}
	q.StartDelay, q.MaxNodes, q.CoreMemory = startDelay, count(partition["MaxNodes"]), coreMemory
	q.MaxWalltime, _ = duration(partition["MaxTime"])
	if d.settings.accounting.enforcesLimits {
		d.accounting.limit(&q, partition)
	}
	q.MaxNodes = batch.Least(q.MaxNodes, d.settings.tree.mostNodes(up))
	d.describeBilling(&q, partition, nodes)
	return q, nil
}
