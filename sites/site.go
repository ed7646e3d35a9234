package sites

import (
	"slices"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/units"
)

// Grid is a set of sites.
type Grid struct {
	Sites []Site `json:"sites"`
}

// Site has one owner, one agent and one local manager.
type Site struct {
	Name    string  `json:"name"`
	Manager Manager `json:"manager"`
	Limits  Limits  `json:"limits,omitzero"`
	// Policy says when a built-in site starts a queued lease. Empty is EASY.
	Policy oar.Policy `json:"policy,omitempty"`
	// Quantum is the length of a turn under gang scheduling. Zero is the default.
	Quantum units.Seconds `json:"quantum_s,omitempty"`
	// Selection says on which nodes of a built-in site a lease starts. Empty is less-consume if the
	// cluster has a MemBandwidth. A lease that asks for no bandwidth then gets the first nodes that fit.
	Selection oar.Selector `json:"selection,omitempty"`
	// Penalty lets a new lease slow a running one down, up to the running lease's threshold.
	Penalty bool `json:"penalty,omitempty"`
	// ReqTime expects a lease to last for its time multiplied by its threshold.
	ReqTime bool `json:"req_time,omitempty"`
	// Allow lists the accounts whose tasks may run here. Everyone stands for all.
	Allow []string `json:"allow,omitempty"`
	// NoShells forbids shells in its tasks, and interactive applications.
	NoShells bool `json:"no_shells,omitempty"`
	// Owner is the account that its revenue goes to.
	Owner string `json:"owner,omitempty"`
	// Allocation caps what all the applications of a broker spend here together. Nil is no cap.
	Allocation *units.Credits `json:"allocation,omitempty"`
	// Premiums multiply the site's prices, for each service class.
	Premiums market.Premiums `json:"premiums,omitzero"`
	// SlowDiscount, from 0 to 1, lowers the price of clusters that are slower than the site's fastest.
	// At 1, a cluster of half the speed costs half its price.
	SlowDiscount float64 `json:"slow_discount,omitempty"`
	// LatePenalty is the part of a reserved lease's charge that it refunds for a late start.
	LatePenalty float64 `json:"late_penalty,omitempty"`
	// Setup is text for a shell, run before each lease's tasks. They get the environment that it leaves.
	Setup string `json:"setup,omitempty"`
	// Bandwidth is the rate at which inputs reach the site. Zero is unknown: plans then assume 100 MB/s.
	Bandwidth units.Bandwidth `json:"bandwidth,omitempty"`
	// SSH is the host on which the broker starts the site's agent, and SSHArgs are options for ssh. Empty is this machine.
	SSH     string   `json:"ssh,omitempty"`
	SSHArgs []string `json:"ssh_args,omitempty"`
	// Data has the path of each data set that it holds, by a name in lower case.
	Data map[string]string `json:"data,omitempty"`
	// Workdirs has the folders in and below which tasks may run in place, by account or for Everyone. Empty allows none.
	Workdirs map[string][]string `json:"workdirs,omitempty"`
	// Apptainer is that program on the nodes. Empty is apptainer or singularity, on the PATH that the setup leaves.
	Apptainer string `json:"apptainer,omitempty"`
	// Spool is a folder that the agent and all nodes share. A built-in site needs none.
	// Paths are absolute or, with SSH, may start with ~/.
	Spool string `json:"spool,omitempty"`
	// Poll is the least time between two calls to OAR or Slurm. Zero leaves the pace to the agent.
	Poll units.Seconds `json:"poll_s,omitempty"`
	// SubmitArgs is added to each submission to OAR or Slurm.
	SubmitArgs []string  `json:"submit_args,omitempty"`
	Clusters   []Cluster `json:"clusters"`
}

// Admits reports whether an account's tasks may run here. An empty Allow admits nobody.
func (s Site) Admits(account string) bool {
	return slices.Contains(s.Allow, Everyone) || slices.Contains(s.Allow, account)
}

// Pricer gives the prices of one of the site's clusters.
func (s Site) Pricer(cluster Cluster) *market.Pricer {
	fastest := cluster.Speed
	for _, other := range s.Clusters {
		fastest = max(fastest, other.Speed)
	}
	discount := 0.0
	if cluster.Speed < fastest {
		discount = s.SlowDiscount * (1 - cluster.Speed/fastest)
	}
	return market.NewPricer(cluster.Price, cluster.Tariff, discount)
}

// Manager names a kind of local manager.
type Manager string

const (
	// Builtin runs leases as processes on the agent's host.
	Builtin Manager = "builtin"
	OAR     Manager = "oar"
	Slurm   Manager = "slurm"
)

// ownManagers lists the managers whose drivers come with gridbroker.
var ownManagers = []Manager{Builtin, OAR, Slurm}

// Submitter names the program that submits a job to the manager. The built-in manager has none.
func (m Manager) Submitter() string { return map[Manager]string{OAR: "oarsub", Slurm: "sbatch"}[m] }

// Everyone, in a site's Allow, admits every account.
const Everyone = "*"

// Limits caps what a site sells, whatever the broker asks. Zero is no cap.
type Limits struct {
	// Cores caps all the site's leases together, queued or running.
	Cores int `json:"cores,omitempty"`
	// Walltime caps the length of one lease.
	Walltime units.Seconds `json:"walltime_s,omitempty"`
	// QueuedLeases caps the leases that wait in the local manager's queue.
	QueuedLeases int `json:"queued_leases,omitempty"`
	// Jobs caps the leases that the local manager has, running or waiting. [Site.MaxJobs] adds its default.
	Jobs int `json:"jobs,omitempty"`
}

// defaultBatchJobs leaves room for others on a shared cluster, whose scheduler slows down with each job.
const defaultBatchJobs = 200

// MaxJobs is the most jobs that the site takes at a time. Zero is no cap.
func (s Site) MaxJobs() int {
	if s.Limits.Jobs == 0 && (s.Manager == OAR || s.Manager == Slurm) {
		return defaultBatchJobs
	}
	return s.Limits.Jobs
}

// Cluster is a set of nodes of one size, speed and price. OAR and Slurm discover them, so there Nodes,
// CoresPerNode, Memory and GPUsPerNode only cap what is sold, and zero is no cap.
type Cluster struct {
	Name         string `json:"name"`
	Nodes        int    `json:"nodes,omitempty"`
	CoresPerNode int    `json:"cores_per_node,omitempty"`
	// Memory is per node. Zero on a built-in site is the memory of the host.
	Memory units.Bytes `json:"memory,omitempty"`
	// MemBandwidth is per node. Zero is unknown.
	MemBandwidth units.Bandwidth `json:"mem_bandwidth,omitempty"`
	// Disk is the scratch space of a node.
	Disk        units.Bytes `json:"disk,omitempty"`
	GPUsPerNode int         `json:"gpus_per_node,omitempty"`
	// GPUType names the GPUs of a cluster whose manager does not. Where the manager does, it picks the nodes with that type.
	GPUType market.GPUType `json:"gpu_type,omitempty"`
	// Labels let applications pick the cluster. They are in lower case.
	Labels []string `json:"labels,omitempty"`
	// Topology is the network of a built-in cluster, between its NodeNames. Nil is not stated.
	Topology *topology.Spec `json:"topology,omitempty"`
	// Hosts names the nodes of a built-in cluster whose Topology came from Slurm's topology.conf.
	Hosts []string `json:"hosts,omitempty"`
	// Speed is relative: a cluster of speed 2 runs a task in half its estimate.
	Speed float64 `json:"speed"`
	// Price is in credits per core-hour. It is the base of the Tariff.
	Price  units.Credits `json:"price"`
	Tariff market.Tariff `json:"tariff,omitzero"`
	// DefaultPrice says that no price was written. Price is then for an hour of the manager's billing unit, if it has one.
	DefaultPrice bool `json:"default_price,omitempty"`
	// GPUPrice is in credits per GPU-hour.
	GPUPrice units.Credits `json:"gpu_price,omitempty"`
	// WholeNodes says that a lease takes, and pays for, all of each node that it is on.
	WholeNodes bool `json:"whole_nodes,omitempty"`
	// Queue is OAR's queue or Slurm's partition. Empty is the manager's default.
	Queue string `json:"queue,omitempty"`
	// Properties picks its nodes: an OAR property expression, or a Slurm constraint.
	Properties string `json:"properties,omitempty"`
	// SubmitArgs follows the site's SubmitArgs in each submission.
	SubmitArgs []string `json:"submit_args,omitempty"`
}
