package oar

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
)

const (
	yes = "YES"
	// exoticType is the type of job that may have exotic nodes.
	exoticType = "exotic"
	// bestEffortQueue is the name of a type of job too. OAR's stock rules give a job the one if it has the other.
	bestEffortQueue = "besteffort"
	// testingQueue has the nodes that are under maintenance.
	testingQueue = "testing"
)

// productionQueues have Grid'5000's production nodes. Its admission rules move a job from
// the first two to one of the others, by its group's priority, so those two need not be in OAR's table.
var productionQueues = []string{"abaca", "production", "p1", "p2", "p3", "p4"}

// accessProperties decide which jobs Grid'5000's admission rules let onto a node. Other sites use some of them too.
type accessProperties struct {
	Production  property `json:"production"`
	Exotic      property `json:"exotic"`
	Maintenance property `json:"maintenance"`
	BestEffort  property `json:"besteffort"`
	// MaxWalltime is in seconds. Zero is no limit.
	MaxWalltime  property `json:"max_walltime"`
	Architecture property `json:"cpuarch"`
}

func (p accessProperties) maxWalltime() time.Duration {
	return time.Duration(p.MaxWalltime.amount()) * time.Second
}

// access is how a cluster's jobs get to its nodes.
type access struct {
	queue string
	// addsExotic says that they need that type, and that submit_args does not give it.
	addsExotic bool
	// narrowed says that some of the nodes that match the cluster's properties are not for them.
	narrowed bool
}

// architectures gives Go's name for the processors that sites name. Any other is taken to be ours.
var architectures = map[string]string{
	"x86_64": "amd64", "x86-64": "amd64", "amd64": "amd64", "aarch64": "arm64", "arm64": "arm64",
	"ppc64le": "ppc64le", "ppc64el": "ppc64le", "ppc64": "ppc64", "riscv64": "riscv64",
}

// runsWorker reports whether a node can run this program, which is the worker.
func (r resource) runsWorker() bool {
	return cmp.Or(architectures[strings.ToLower(string(r.Architecture))], runtime.GOARCH) == runtime.GOARCH
}

// reach gives the resources that jobs with this queue and these types can have. Where a plain job
// would get none, it adds the queue or the type that they all need.
func (d *Driver) reach(ctx context.Context, resources []resource, queue string, types []string) ([]resource, access, error) {
	all, way := len(resources), access{queue: queue}
	// keep drops the resources that fail a test, unless all do.
	keep := func(test func(resource) bool) bool {
		passed := slices.DeleteFunc(slices.Clone(resources), func(r resource) bool { return !test(r) })
		if len(passed) > 0 {
			resources = passed
		}
		return len(passed) > 0
	}
	if !keep(resource.runsWorker) {
		return nil, way, fmt.Errorf("its processors are %s, and this gridbroker, which the nodes run too, is built for %s", resources[0].Architecture, runtime.GOARCH)
	}
	if slices.Contains(types, bestEffortQueue) {
		way.queue = bestEffortQueue
	}
	if way.queue == testingQueue {
		keep(func(r resource) bool { return r.Maintenance == yes })
	} else if !keep(func(r resource) bool { return r.Maintenance != yes }) {
		return nil, way, fmt.Errorf("%w: its nodes are under maintenance", batch.ErrClosed)
	}
	switch isProduction := func(r resource) bool { return r.Production == yes }; {
	case way.queue == bestEffortQueue:
		keep(func(r resource) bool { return r.BestEffort != "NO" })
	case slices.Contains(productionQueues, way.queue):
		if !keep(isProduction) && resources[0].Production != "" {
			return nil, way, fmt.Errorf("the queue %s has only nodes with production = 'YES', and none of these is one; remove the queue", way.queue)
		}
	case (way.queue == "" || way.queue == "default") && slices.ContainsFunc(resources, isProduction):
		needed, err := d.productionQueue(ctx)
		switch {
		case err != nil:
			return nil, way, err
		case needed == "" || keep(func(r resource) bool { return !isProduction(r) }):
		case way.queue != "":
			return nil, way, fmt.Errorf("its nodes are in the queue %s, not in %s", needed, way.queue)
		default:
			way.queue = needed
		}
	}
	if !slices.Contains(types, exoticType) {
		way.addsExotic = !keep(func(r resource) bool { return r.Exotic != yes })
	}
	way.narrowed = len(resources) < all
	return resources, way, nil
}

// productionQueue gives the queue of the production nodes. It is empty on a site that has
// none, where the property must mean something else. It asks until it gets an answer.
func (d *Driver) productionQueue(ctx context.Context) (string, error) {
	if d.production != nil {
		return *d.production, nil
	}
	// Grid'5000 still answers to its queue's old name, so the new one is tried first.
	for _, names := range [][]string{slices.Concat(productionQueues[:1], productionQueues[2:]), productionQueues[1:2]} {
		found, err := oarnodes(ctx, "type = 'default' AND production = 'YES' AND "+queueExists(names, false))
		if err != nil {
			return "", err
		}
		if len(found) > 0 {
			d.production = &names[0]
			return names[0], nil
		}
	}
	d.production = new("")
	return "", nil
}

// queueExists gives a condition for oarnodes, since no command shows the queues to an ordinary user.
func queueExists(names []string, active bool) string {
	condition := "EXISTS (SELECT 1 FROM queues WHERE queues.queue_name IN ('" + strings.Join(names, "', '") + "')"
	if active {
		condition += " AND queues.state = 'Active'"
	}
	return condition + ")"
}
