package builtin

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/site/drivers/builtin/schedule"
	"github.com/gridbroker/gridbroker/internal/site/host/hostcpu"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// startDelay is the usual time from a job's submission to its first task.
const startDelay = 50 * time.Millisecond

// Driver is the [agent.Driver] of a built-in site.
type Driver struct {
	mutex sync.Mutex
	site  *schedule.Site
	pins  pins
	gpus  gpus
	// described is the site as its file has it, and cpus and memory are the host's.
	described sites.Site
	cpus      []hostcpu.CPU
	memory    units.Bytes
	// owner is nil, and nice is zero, on a host that the site has to itself.
	owner *owner
	nice  spool.Nice
	// running holds the jobs that may have a process, by tag.
	running map[string]*run
	// environments has what each queued job inherits, by tag.
	environments map[string]environ.List
	nextSweep    time.Time
	alarm        *time.Timer
	closed       bool
}

// run is a job that has been started or adopted.
type run struct {
	// orphan says that no child of this process stands for the job, so only a
	// look at the host's processes tells when it ends.
	orphan bool
	// killed says that the job is being killed.
	killed bool
	// suspension is empty for a job whose folder is unknown. suspended says that it has an order.
	suspension spool.Suspension
	suspended  bool
	// cpus is empty for a job that is not pinned.
	cpus []int
	gpus []string
	// reason says how it ended. The first one stands.
	reason string
}

// New returns the driver of a built-in site that has the host to itself.
func New(site sites.Site) (*Driver, error) {
	memory, err := process.HostMemory()
	if err != nil {
		return nil, fmt.Errorf("site %s: %w", site.Name, err)
	}
	cpus, err := hostcpu.Usable()
	if err != nil {
		return nil, fmt.Errorf("site %s: %w", site.Name, err)
	}
	manager, err := schedule.New(schedule.Options{Site: site, Memory: memory, Disk: diskOfNode(site), StartDelay: startDelay})
	if err != nil {
		return nil, fmt.Errorf("site %s: %w", site.Name, err)
	}
	return &Driver{
		site: manager, pins: newPins(site, cpus), gpus: newGPUs(site), running: map[string]*run{}, environments: map[string]environ.List{},
		described: site, cpus: cpus, memory: memory,
	}, nil
}

// JoinHost makes the site share the machine with those of other grids. gridCores counts the cores that its own grid
// sells of the machine. Call it before any job is submitted.
func (d *Driver) JoinHost(host *schedule.Host, grid string, gridCores int) {
	d.site.Join(host, schedule.Tenant{
		Grid: grid, Name: d.described.Name,
		Size: units.Resources{Cores: d.described.CoresOnSale()}, Machine: units.Resources{Cores: max(len(d.cpus), gridCores), Memory: d.memory},
	})
}

// Close keeps the queued jobs from starting. Running jobs go on, and so do suspended ones.
func (d *Driver) Close() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.closed = true
	d.site.Quit()
	d.switchTurns()
}

// Describe gives the clusters, with what the host's owner uses of them.
func (d *Driver) Describe(ctx context.Context) ([]agent.Capacity, error) {
	var use process.Others
	if d.owner != nil {
		use = d.owner.measure(ctx)
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	now := time.Now()
	capacities := d.site.Capacities(now)
	if d.owner != nil {
		d.site.Leave(d.owner.subtract(now, use, capacities))
	}
	return capacities, nil
}

// Submit queues a job, and starts it at once if there is room.
func (d *Driver) Submit(ctx context.Context, job agent.Job) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	job.Command = environ.Limited(ctx, job.Command)
	if err := d.site.Submit(time.Now(), job); err != nil {
		return err
	}
	if d.running[job.Tag] == nil {
		d.environments[job.Tag] = slices.DeleteFunc(environ.From(ctx), private)
	}
	d.startJobs()
	return nil
}

// List gives the state of these jobs, and adopts those that an earlier driver started.
func (d *Driver) List(_ context.Context, jobs []agent.Job) ([]agent.JobStatus, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	now := time.Now()
	if err := d.sweep(now, jobs); err != nil {
		return nil, err
	}
	for _, tag := range d.site.Overdue(now) {
		d.kill(tag, "it ran past its walltime")
	}
	if d.site.Holds() {
		d.startJobs()
	}
	return d.site.List(now, jobs), nil
}

// Cancel takes a job off the queue, or sets out to kill its processes.
func (d *Driver) Cancel(_ context.Context, job agent.JobStatus) error {
	const reason = "it was cancelled"
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.running[job.Tag] != nil {
		d.kill(job.Tag, reason)
	} else {
		d.end(job.Tag, reason)
	}
	return nil
}

// end gives the room of a job that has no process to those that wait.
func (d *Driver) end(tag, reason string) {
	delete(d.running, tag)
	delete(d.environments, tag)
	d.site.End(tag, reason)
	d.startJobs()
}
