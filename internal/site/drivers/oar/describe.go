package oar

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// startDelay is OAR's default pause between two rounds of its scheduler.
	startDelay = 5 * time.Second
	// holding is the states in which a job holds its resources.
	holding = "('toLaunch', 'Launching', 'Running', 'Suspended', 'Resuming', 'Finishing')"
)

// load tells how long others hold each resource yet.
type load map[number]time.Duration

// Describe gives each cluster's nodes. OAR keeps the limits of its queues in
// admission rules, which are programs, so it gives only those that the nodes' properties state.
func (d *Driver) Describe(ctx context.Context) ([]agent.Capacity, error) {
	if err := d.identify(ctx); err != nil {
		return nil, err
	}
	readLoad := d.load
	if d.oar3 {
		readLoad = d.load3
	}
	busy, err := readLoad(ctx)
	if err != nil {
		return nil, err
	}
	d.routes = map[string]route{}
	// These are of the cluster in hand.
	var resources []resource
	var way access
	nodesIn := func(cluster sites.Cluster) (_ []batch.Node, err error) {
		if resources, err = resourcesOf(ctx, cluster); err == nil {
			resources, way, err = d.reach(ctx, resources, cluster.Queue, d.types[cluster.Name])
		}
		return nodesOf(resources, busy, time.Now()), err
	}
	return batch.DescribeAll(d.site, nodesIn, func(part batch.Part) (agent.Capacity, error) {
		r := route{access: way}
		if way.narrowed || !part.Whole {
			r.hosts = onlyHostsOf(part)
		}
		// OAR 3 schedules only by the levels in its configuration, which a user cannot read.
		if !d.oar3 {
			r.switches = batch.WidestSwitch(part.Up())
		}
		d.routes[part.Cluster.Name] = r
		capacity, err := offer(part, resources)
		// Grid'5000 keeps advance reservations for its default queue.
		inProduction := slices.Contains(productionQueues, way.queue) && resources[0].Production == yes
		capacity.Reserves = !d.oar3 && way.queue != bestEffortQueue && !inProduction
		// Best effort has a queue of its own, which need not have the nodes of another.
		if way.queue == "" && d.takesBestEffort(ctx) {
			capacity.Classes = []market.Class{market.BestEffort}
		}
		return capacity, err
	})
}

// route is what a submission needs to know of the like nodes that one offer sells.
type route struct {
	access
	// hosts is the condition that picks them, if the cluster's properties match others too.
	hosts    string
	switches batch.SwitchWidth
}

// offer describes a part of the nodes that have these resources.
func offer(part batch.Part, resources []resource) (agent.Capacity, error) {
	nodes := part.Up()
	capacity, err := batch.Offer(part.Cluster, nodes)
	if err != nil {
		return capacity, err
	}
	capacity.StartDelay, capacity.TiedGPUs = startDelay, capacity.NodeSize.GPUs > 0
	capacity.MaxWalltime = resources[slices.IndexFunc(resources, func(r resource) bool { return r.Host == nodes[0].Name })].maxWalltime()
	// OAR books only cores, so a job keeps other jobs from its memory by taking as large a share of those.
	for _, node := range nodes {
		if node.Size.Memory > 0 {
			capacity.CoreMemory = batch.Least(capacity.CoreMemory, units.Bytes(batch.RoundUp(node.Size.Memory, units.Bytes(node.Size.Cores))))
		}
	}
	capacity.NodeSize.Memory = batch.Least(capacity.NodeSize.Memory, capacity.CoreMemory*units.Bytes(capacity.NodeSize.Cores))
	return capacity, nil
}

// onlyHostsOf gives the condition that keeps a job to the nodes of a part.
func onlyHostsOf(part batch.Part) string {
	var names []string
	for _, node := range part.Nodes {
		if nameForm().MatchString(node.Name) {
			names = append(names, node.Name)
		}
	}
	return "network_address IN ('" + strings.Join(names, "', '") + "')"
}

// takesBestEffort asks until it gets an answer, and then no more.
func (d *Driver) takesBestEffort(ctx context.Context) bool {
	if d.bestEffort == nil {
		found, err := oarnodes(ctx, "type = 'default' AND besteffort = 'YES' AND "+queueExists([]string{bestEffortQueue}, true))
		if err != nil {
			return false
		}
		d.bestEffort = new(len(found) > 0)
	}
	return *d.bestEffort
}

// resourcesOf gives a cluster's resources if its queue is active.
func resourcesOf(ctx context.Context, cluster sites.Cluster) ([]resource, error) {
	matching := "type = 'default'"
	if cluster.Properties != "" {
		matching += " AND (" + cluster.Properties + ")"
	}
	known, active := matching, matching
	if cluster.Queue != "" {
		names := []string{cluster.Queue}
		if slices.Contains(productionQueues[:2], cluster.Queue) {
			names = append(names, productionQueues[2:]...)
		}
		known, active = matching+" AND "+queueExists(names, false), matching+" AND "+queueExists(names, true)
	}
	if resources, err := oarnodes(ctx, active); err != nil || len(resources) > 0 {
		return resources, err
	}
	for _, cause := range []struct {
		condition string
		err       error
	}{
		{known, fmt.Errorf("%w: the queue %s is not active", batch.ErrClosed, cluster.Queue)},
		{matching, fmt.Errorf("OAR has no queue %q", cluster.Queue)},
	} {
		if resources, err := oarnodes(ctx, cause.condition); err != nil || len(resources) > 0 {
			return nil, cmp.Or(err, cause.err)
		}
	}
	return nil, fmt.Errorf("no node matches the properties %q, or they are not valid; try them with oarnodes --sql", cluster.Properties)
}

func oarnodes(ctx context.Context, condition string) ([]resource, error) {
	const noMatch = 12 // Of OAR 3.
	output, err := batch.Run(ctx, "oarnodes", "-J", "--sql", condition)
	if err != nil && batch.AsFailure(err).Status != noMatch {
		return nil, err
	}
	return readResources(output)
}

// nodesOf groups resources by host. A host with any resource out of service is
// down as a whole.
func nodesOf(resources []resource, busy load, now time.Time) []batch.Node {
	var nodes []batch.Node
	place, down, cores := map[string]int{}, map[string]bool{}, map[string][]resource{}
	// A GPU is taken for as long as any of its cores is.
	gpus := map[string]map[property]time.Duration{}
	for _, r := range resources {
		if _, seen := place[r.Host]; !seen {
			place[r.Host], nodes = len(nodes), append(nodes, batch.Node{Name: r.Host, Switch: string(r.Switch)})
		}
		standby := r.State == "Absent" && int64(r.AvailableUpTo) > now.Unix()
		if r.Drain == "YES" || r.State != "Alive" && !standby {
			down[r.Host] = true
		}
		node := &nodes[place[r.Host]]
		node.Size.Cores++
		cores[r.Host] = append(cores[r.Host], r)
		// Nodes of one model may differ in the longest job that they take.
		if limit := r.maxWalltime(); limit > 0 {
			node.Variant = units.FormatDuration(limit)
		}
		left, taken := busy[r.id()]
		if r.hasGPU() {
			node.GPUType = market.GPUType(strings.TrimSpace(string(r.GPUModel)))
			if gpus[r.Host] == nil {
				gpus[r.Host] = map[property]time.Duration{}
			}
			gpus[r.Host][r.GPU] = max(gpus[r.Host][r.GPU], left)
		}
		if !taken {
			continue
		}
		if same := slices.IndexFunc(node.Busy, func(use market.Use) bool { return use.For == left }); same >= 0 {
			node.Busy[same].Cores++
		} else {
			node.Busy = append(node.Busy, market.Use{Resources: units.Resources{Cores: 1}, For: left})
		}
	}
	for i := range nodes {
		nodes[i].Size.Memory = memoryOf(cores[nodes[i].Name])
		nodes[i].Size.GPUs, nodes[i].Down = len(gpus[nodes[i].Name]), down[nodes[i].Name]
		for _, left := range slices.Sorted(maps.Values(gpus[nodes[i].Name])) {
			if left > 0 {
				nodes[i].Busy = append(nodes[i].Busy, market.Use{Resources: units.Resources{GPUs: 1}, For: left})
			}
		}
	}
	return slices.DeleteFunc(nodes, func(node batch.Node) bool { return node.Name == "" })
}

// load leaves out best-effort jobs, which give way to ours.
func (d *Driver) load(ctx context.Context) (load, error) {
	output, err := batch.Run(ctx, "oarstat", "-J", "-f", "--sql", "state IN "+holding)
	if err != nil {
		return nil, err
	}
	jobs, err := readJobs(output)
	busy, now := load{}, time.Now().Truncate(time.Second)
	for _, j := range jobs {
		if d.jobs.Owns(j.id) || slices.Contains(j.Types, "besteffort") {
			continue
		}
		left := time.Unix(int64(cmp.Or(j.Start, j.Start3)+j.Walltime), 0).Sub(now)
		for _, id := range j.Resources {
			busy[id] = max(busy[id], left)
		}
	}
	return busy, err
}

// load3 asks oarnodes which resources are taken, since OAR 3's oarstat gives
// neither the resources of a job nor its walltime.
func (d *Driver) load3(ctx context.Context) (load, error) {
	others := "jobs.state IN " + holding + " AND jobs.queue_name <> 'besteffort'"
	if ids := d.jobs.IDs(); len(ids) > 0 {
		others += " AND jobs.job_id NOT IN (" + strings.Join(ids, ", ") + ")"
	}
	resources, err := oarnodes(ctx, "resource_id IN (SELECT assigned_resources.resource_id FROM assigned_resources, jobs"+
		" WHERE assigned_resources.moldable_job_id = jobs.assigned_moldable_job AND "+others+")")
	busy := load{}
	for _, r := range resources {
		busy[r.id()] = batch.UnknownTimeLeft
	}
	return busy, err
}
