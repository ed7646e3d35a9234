package standalone

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/internal/site/worker"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// Verdict is how one step of a check went.
type Verdict string

const (
	Passed  Verdict = "ok"
	Warning Verdict = "warning"
	Failed  Verdict = "failed"
	Skipped Verdict = "skipped"
)

// Finding is the outcome of one step of a check.
type Finding struct {
	Step    string  `json:"step"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	// Advice says what to do about it.
	Advice string `json:"advice,omitempty"`
}

// CheckOptions describes a check. A Broker with no URL is left out of it.
type CheckOptions struct {
	Options
	SiteFile string
	// Timeout bounds the whole check, but for taking back its job.
	Timeout time.Duration
	// Tell gets each finding as it is made, and Notify says what the check waits for.
	Tell   func(Finding)
	Notify func(line string)
}

// Check tries what an agent needs, and ends with one real job. It disturbs
// neither a running agent nor the broker, and leaves nothing behind.
func Check(ctx context.Context, options CheckOptions) {
	ctx, stop := context.WithTimeout(ctx, options.Timeout)
	defer stop()
	site, err := sites.LoadSite(options.SiteFile)
	if err != nil {
		options.Tell(Finding{"file", Failed, err.Error(), "mend the file; docs/sites.md has one to start from"})
		return
	}
	c := checker{options, site}
	c.Tell(c.fileFinding())

	scratch, finding := c.checkSpool()
	c.Tell(finding)
	defer func() {
		if err := scratch.remove(); err != nil {
			c.Tell(Finding{"spool", Warning, err.Error(), "remove " + scratch.path + " yourself"})
		}
	}()
	c.checkConfinement(ctx)
	usable := c.checkQueues(ctx)
	c.checkBroker(ctx)
	switch {
	case ctx.Err() != nil:
		c.Tell(Finding{"job", Failed, "the check was stopped before this step", "check again, with a longer --timeout"})
	case finding.Verdict == Failed || usable == nil:
		c.Tell(Finding{"job", Skipped, "it needs a spool and a queue that work", ""})
	default:
		c.checkJob(ctx, *usable, scratch.path)
	}
}

type checker struct {
	CheckOptions
	site sites.Site
}

func (c checker) fileFinding() Finding {
	if len(c.site.Allow) == 0 {
		return Finding{"file", Warning, admitsNobody, allowAdvice}
	}
	return Finding{"file", Passed, fmt.Sprintf("site %s, on %s, admits %s", c.site.Name, c.site.Manager, strings.Join(c.site.Allow, ", ")), ""}
}

// checkConfinement tells nothing unless the site must confine tasks and cannot.
func (c checker) checkConfinement(ctx context.Context) {
	if !(agentcore.Confinement{}).Needed(c.site) {
		return
	}
	if err := worker.TryConfinement(ctx, c.Executable); err != nil {
		c.Tell(Finding{"confinement", Warning, wire.ServesOneAccount(err.Error()), "have user namespaces allowed, or give each account a site and a Unix account of its own"})
	}
}

// checkQueues gives the first cluster that can take a job. It asks about each
// alone, so that a fault is reported for the right cluster.
func (c checker) checkQueues(ctx context.Context) (usable *sites.Cluster) {
	for _, cluster := range c.site.Clusters {
		finding, offered := c.queueFinding(ctx, cluster)
		c.Tell(finding)
		if usable == nil && finding.Verdict == Passed {
			cluster.Name = offered
			usable = &cluster
		}
	}
	return usable
}

// queueFinding also gives the name of the cluster's first offer.
func (c checker) queueFinding(ctx context.Context, cluster sites.Cluster) (_ Finding, offered string) {
	step := "cluster " + cluster.Name
	described, err := describe(ctx, only(c.site, cluster))
	switch {
	case err != nil:
		return Finding{step, Failed, strings.TrimPrefix(err.Error(), step+": "),
			fmt.Sprintf("see that the cluster's `queue` exists and is open, and that the commands of %s are on PATH and work for this user", c.site.Manager)}, ""
	case len(described) == 0 || len(described[0].Nodes) == 0:
		return Finding{step, Failed, "none of its nodes is up", "see that its `queue` and `properties` pick nodes that are up and open to this user"}, ""
	}
	capacity := described[0]
	detail := fmt.Sprintf("nodes up: %d; cores per node: %d", len(capacity.Nodes), capacity.NodeSize.Cores)
	if capacity.MaxWalltime > 0 {
		detail += "; longest job: " + units.FormatDuration(capacity.MaxWalltime)
	}
	for _, other := range described[1:] {
		detail += fmt.Sprintf("; unlike nodes sold as %s: %d", other.Cluster, len(other.Nodes))
	}
	return Finding{step, Passed, detail, ""}, capacity.Cluster
}

func only(site sites.Site, cluster sites.Cluster) sites.Site {
	cluster, _ = site.Cluster(cluster.Name)
	site.Clusters = []sites.Cluster{cluster}
	return site
}

func describe(ctx context.Context, site sites.Site) ([]agent.Capacity, error) {
	driver, err := drivers.Open(site)
	if err != nil {
		return nil, err
	}
	defer driver.Close()
	return driver.Describe(ctx)
}

func (c checker) checkBroker(ctx context.Context) {
	if c.Broker.URL == "" {
		c.Tell(Finding{"broker", Skipped, "pass --broker and --token-file to check them too", ""})
		return
	}
	if _, err := remote.Get[api.Health](ctx, c.Broker, "/health"); err != nil {
		c.Tell(Finding{"broker", Failed, err.Error(), "see that `gridbroker serve` listens at that address, and that this host may dial out to it"})
		return
	}
	c.Tell(Finding{"broker", Passed, "it answers, and leads", ""})
	err := errors.New("none was given")
	if c.Broker.Token != "" {
		err = verifyToken(ctx, c.Broker, c.site.Name)
	}
	if err != nil {
		c.Tell(Finding{"token", Failed, err.Error(), tokenAdvice(c.site.Name)})
		return
	}
	c.Tell(Finding{"token", Passed, "it speaks for the site " + c.site.Name, ""})
}
