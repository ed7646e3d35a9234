package sites

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/units"
)

const (
	maxSites    = 1000
	maxClusters = 100     // of one site
	maxNodes    = 100_000 // of one cluster
	maxAllNodes = 1_000_000
	maxAllowed  = 10_000
	// A whole node at maxPrice for units.MaxDuration still fits in units.Credits.
	maxCoresPerNode = 4096
	maxGPUsPerNode  = 1024
	maxLabels       = 100
	maxPrice        = 10_000 * units.Credit
	minSpeed        = 0.001
	maxSpeed        = 1000.0
	// maxLimit bounds the counts in Limits.
	maxLimit = 1_000_000_000
)

// safeName is safe as the name of a folder, and as an argument.
var safeName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Check finds whatever is wrong with a grid, wherever it came from.
// It fills in no default.
func (g Grid) Check() error { return g.check(ownManagers) }

func (g Grid) check(managers []Manager) error {
	if err := checkRange("the number of sites", len(g.Sites), 1, maxSites); err != nil {
		return err
	}
	nodes, taken, spools := 0, names{}, map[string]string{}
	for _, site := range g.Sites {
		if err := cmp.Or(taken.claim(site.Name), site.check(managers)); err != nil {
			return fmt.Errorf("site %.64q: %w", site.Name, err)
		}
		spool := site.SSH + ":" + site.Spool
		if other, shared := spools[spool]; shared && site.Spool != "" {
			return fmt.Errorf("the sites %q and %q have the same spool; give each its own", other, site.Name)
		}
		spools[spool] = site.Name
		for _, cluster := range site.Clusters {
			nodes += cluster.Nodes
		}
	}
	return checkRange("the number of nodes in the grid", nodes, 0, maxAllNodes)
}

func (s Site) check(managers []Manager) error {
	err := cmp.Or(
		checkManager(s.Manager, managers),
		s.checkPolicy(),
		s.checkSelection(),
		s.checkAccounts(),
		s.checkSubmission(),
		s.checkPoll(),
		s.checkSSH(),
		s.checkData(),
		s.checkWorkdirs(),
		checkWord(s.Apptainer),
		s.Premiums.Check(),
		checkRange("allocation", *cmp.Or(s.Allocation, new(units.Credits)), 0, units.MaxCredits),
		checkRange("slow_discount", s.SlowDiscount, 0, 1),
		checkRange("late_penalty", s.LatePenalty, 0, 1),
		checkRange("bandwidth", s.Bandwidth, 0, units.MaxBandwidth),
		checkRange("limits.cores", s.Limits.Cores, 0, maxLimit),
		checkRange("limits.walltime", s.Limits.Walltime.Duration(), 0, units.MaxDuration),
		checkRange("limits.jobs", s.Limits.Jobs, 0, maxLimit),
		checkRange("limits.queued_leases", s.Limits.QueuedLeases, 0, maxLimit),
		checkRange("the number of clusters", len(s.Clusters), 1, maxClusters),
	)
	if err != nil {
		return err
	}
	taken := names{}
	for _, cluster := range s.Clusters {
		if err := cmp.Or(taken.claim(cluster.Name), cluster.check(s.Manager)); err != nil {
			return fmt.Errorf("cluster %.64q: %w", cluster.Name, err)
		}
	}
	return nil
}

func (s Site) checkAccounts() error {
	err := checkRange("the number of allowed accounts", len(s.Allow), 0, maxAllowed)
	for _, account := range s.Allow {
		err = cmp.Or(err, checkAllowed(account))
	}
	if s.Owner != "" {
		err = cmp.Or(err, CheckName(s.Owner))
	}
	return err
}

func checkAllowed(account string) error {
	if account == Everyone {
		return nil
	}
	return CheckName(account)
}

func (c Cluster) check(manager Manager) error {
	least := 0
	if manager == Builtin {
		least = 1
	}
	err := cmp.Or(
		c.checkSubmission(manager),
		checkRange("nodes", c.Nodes, least, maxNodes),
		checkRange("cores_per_node", c.CoresPerNode, least, maxCoresPerNode),
		checkRange("memory", c.Memory, 0, units.MaxBytes),
		checkRange("mem_bandwidth", c.MemBandwidth, 0, units.MaxBandwidth),
		checkRange("disk", c.Disk, 0, units.MaxBytes),
		checkRange("gpus_per_node", c.GPUsPerNode, 0, maxGPUsPerNode),
		c.GPUType.Check(),
		checkPrice(c.GPUPrice),
		CheckLabels(c.Labels),
		checkSpeed(c.Speed),
		checkPrice(c.Price),
		c.Tariff.Check(),
	)
	if err != nil {
		return err
	}
	return c.checkNetwork(manager)
}

func checkSpeed(speed float64) error       { return checkRange("the speed", speed, minSpeed, maxSpeed) }
func checkPrice(price units.Credits) error { return checkRange("the price", price, 0, maxPrice) }

func checkRange[T cmp.Ordered](what string, value, least, most T) error {
	if least <= value && value <= most { // false for NaN
		return nil
	}
	return fmt.Errorf("%s must be from %v to %v, not %v", what, least, most, value)
}

func checkManager(manager Manager, known []Manager) error {
	if slices.Contains(known, manager) {
		return nil
	}
	if len(known) == 1 {
		return fmt.Errorf("this program has no driver for %.64q; use %q", manager, known[0])
	}
	return fmt.Errorf("%.64q is unknown; use %q, %q or %q", manager, Builtin, OAR, Slurm)
}

// CheckName reports what cannot be the name of a site, a cluster or an account.
func CheckName(name string) error {
	if !safeName().MatchString(name) {
		return fmt.Errorf("%.64q cannot be a name; use 1 to 64 of the characters A-Z a-z 0-9 . _ -, starting with a letter or a digit", name)
	}
	return nil
}

// checkLabel reports what cannot be a label, or the name of a data set.
func checkLabel(label string) error {
	if label != strings.ToLower(label) {
		return fmt.Errorf("%.64q must be in lower case", label)
	}
	return CheckName(label)
}

// CheckLabels reports what is wrong with the labels of a cluster or a stage.
func CheckLabels(labels []string) error {
	err := checkRange("the number of labels", len(labels), 0, maxLabels)
	for _, label := range labels {
		err = cmp.Or(err, checkLabel(label))
	}
	return err
}

// names holds the names in use, by their lower case, since some file systems ignore case.
type names map[string]string

func (n names) claim(name string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	if earlier, taken := n[strings.ToLower(name)]; taken {
		return fmt.Errorf("the name %q is used twice; rename one", earlier)
	}
	n[strings.ToLower(name)] = name
	return nil
}
