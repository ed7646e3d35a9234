package wire

import (
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Tag names a lease among those of all brokers. It is made of lower-case
// letters, digits and hyphens, so it is safe as a folder's or a job's name.
type Tag string

// Ticket numbers the tasks handed to one lease, from 1 and without gaps.
type Ticket int

// Orders is the broker's answer to a Report. The agent drops an answer that is
// older than one that it has applied.
type Orders struct {
	// Answers is the stamp of the report that this answers.
	Answers Stamp `json:"answers"`
	// Leases lists every lease that the site should have. One that was in the
	// report and is not here is settled: the agent ends and forgets it.
	Leases []Order `json:"leases,omitempty"`
	// WantsCatalogue asks for it in the next report: the broker has restarted.
	WantsCatalogue bool `json:"wants_catalogue,omitempty"`
	// WantsOffers asks for a catalogue with the manager's present load: a quote or a plan needs it.
	WantsOffers bool `json:"wants_offers,omitempty"`
	// Questions lists those that the site has yet to answer.
	Questions []Question `json:"questions,omitempty"`
	// News changes when the site's orders may have. A broker that leaves it zero must be asked for orders to learn that.
	News int64 `json:"news,omitempty"`
}

// Order is the state that one lease should be in.
type Order struct {
	Tag Tag `json:"tag"`
	// Terms are sent while the agent's report does not list the lease. They are
	// not sent for a lease that has started: an agent that has no record of such
	// a lease reports it as EndDied, and never runs it again.
	Terms *Terms `json:"terms,omitempty"`
	// Tasks are the assignments after the last one in the spool (LeaseReport.Fed). A lease gets them once it has started, or
	// sooner if they have inputs of their own or its site is detached.
	Tasks []Task `json:"tasks,omitempty"`
	// Recall takes back every task up to this ticket that has not started.
	Recall Ticket `json:"recall,omitempty"`
	// Cancel lists, in order, the tickets whose tasks must not start, or must end if they have.
	Cancel []Ticket `json:"cancel,omitempty"`
	// Paid is the paid time so far, for a lease that can be topped up.
	Paid time.Duration `json:"paid,omitempty"`
	// Last says that no task will follow those in the spool and in Tasks, so the worker leaves as soon as it
	// has nothing left, with EndStopped. It cannot be taken back: a later task may come back unstarted.
	Last bool `json:"last,omitempty"`
	// Stop ends the lease now, with whatever runs in it.
	Stop bool `json:"stop,omitempty"`
	// Stored counts the lease's events that the broker has stored.
	Stored int `json:"stored,omitempty"`
	// Sessions lists those that are open on its tasks, oldest first.
	Sessions []Session `json:"sessions,omitempty"`
}

// Terms are the part of a lease that never changes.
type Terms struct {
	Account string `json:"account"`
	Cluster string `json:"cluster"`
	// Price is the locked price, in credits per core-hour.
	Price units.Credits `json:"price"`
	// Slots is how many tasks run at once. The lease takes Slots times the
	// program's Resources, on each of its nodes. With several nodes, or whole ones, it is 1.
	Slots int `json:"slots"`
	// Paid is the longest that the worker may stay, by its own clock.
	Paid time.Duration `json:"paid"`
	// Longest, if it is more, is how far top-ups may take Paid. The job asks for that much.
	Longest time.Duration `json:"longest,omitempty"`
	// StartWithin is what is left until the lease's start_by as the orders are
	// made. The agent turns it into a moment on the site's clock.
	StartWithin time.Duration `json:"start_within"`
	Class       market.Class  `json:"class,omitempty"`
	// Reserved is set for a lease of a co-allocation. It is the time until its reservation should start.
	// The worker of such a lease reports its hosts, and stays even when it has nothing to run.
	Reserved time.Duration `json:"reserved,omitempty"`
	// HeartbeatTimeout, if set, is how long its worker may go on with no word from the broker.
	HeartbeatTimeout time.Duration `json:"tether,omitempty"`
	// Standby, if set, is how long the broker may keep the lease with nothing to run. A task may come at any
	// moment, and somebody waits for its end, so the agent and the worker pass both on without delay.
	Standby time.Duration `json:"standby,omitempty"`
	Program Program       `json:"program"`
}

// Limit is the longest that the lease can come to last.
func (t Terms) Limit() time.Duration { return max(t.Paid, t.Longest) }

// Program is what all the tasks of a lease have in common.
type Program struct {
	Command []string `json:"command,omitempty"`
	Script  string   `json:"script,omitempty"`
	// Batch is set if Script is a batch script.
	Batch *api.BatchScript `json:"batch,omitempty"`
	// Parameters names the Values of each task.
	Parameters []string    `json:"parameters,omitempty"`
	Inputs     []api.Input `json:"inputs,omitempty"`
	// Archives names, by checksum, tar files of small files and folders. They travel
	// as Inputs do, and each task finds what is in them among its inputs.
	Archives []string `json:"archives,omitempty"`
	// OwnCopies gives each task a copy of every input, not a link to the site's.
	OwnCopies bool `json:"own_copies,omitempty"`
	// Outputs is nil for all that a task made or changed.
	Outputs []string `json:"outputs,omitzero"`
	// Carried says that a later stage reads the outputs, so the site keeps them in its cache.
	Carried bool              `json:"carried,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// Setup runs after the site's.
	Setup string `json:"setup,omitempty"`
	// Workdir, unless zero, is where tasks run. Their Inputs, which are outputs of earlier stages, stay outside it.
	Workdir Workdir `json:"workdir,omitzero"`
	// Container, unless zero, is what they run in. The Version of an address says which leases share one fetch of it.
	Container api.Container `json:"container,omitzero"`
	// Data names the data sets that the command and Env ask for.
	Data []string `json:"data,omitempty"`
	// Interactive says that there is no command: a task lasts as long as its first shell.
	Interactive bool `json:"interactive,omitempty"`
	// Walltime is the longest that one attempt may run. Zero is no limit.
	Walltime time.Duration `json:"walltime,omitempty"`
	// Checkpoint is nil for tasks that cannot save their work.
	Checkpoint *api.Checkpoint `json:"checkpoint,omitempty"`
	Shape
}

// Shape is what one task needs of a cluster.
type Shape struct {
	// Resources is what it takes of each node. With Exclusive that is all of it.
	Resources units.Resources `json:"resources"`
	// Threshold is the largest slowdown that the task accepts from sharing a node's memory bandwidth. Zero is no limit.
	Threshold units.Slowdown `json:"lc_threshold,omitempty"`
	// Nodes is zero for one.
	Nodes     int  `json:"nodes,omitempty"`
	Exclusive bool `json:"exclusive,omitempty"`
	// Ranks is the cores that the task is told it has, and the lines of its node
	// file, shared evenly among its nodes. Zero is all that it takes.
	Ranks int `json:"ranks,omitempty"`
	// Threads is its OMP_NUM_THREADS. Zero is its cores on one node.
	Threads int `json:"threads,omitempty"`
}

// Task is an assignment: a task that the broker has given to a lease. Tasks start in the order of their tickets.
type Task struct {
	Ticket  Ticket   `json:"t"`
	Index   int      `json:"i"`
	Attempt int      `json:"a"`
	Values  []string `json:"v,omitempty"`
	// Needs is the paid time that must be left for it to start.
	Needs time.Duration `json:"n,omitempty"`
	// Walltime, if set, takes the place of its program's.
	Walltime time.Duration `json:"w,omitempty"`
	// Hosts is set for a task that spans several leases. Its node file and its number of cores come from this list.
	Hosts []Host `json:"h,omitempty"`
	// Command, if set, takes the place of the program's. Nothing is replaced in it, nor in Env, which has NAME=VALUE.
	Command []string `json:"c,omitempty"`
	Env     []string `json:"e,omitempty"`
	Stdin   []byte   `json:"si,omitempty"`
	// Inputs are the files that only this task gets.
	Inputs []api.Input `json:"in,omitempty"`
	// Archive is the checksum of a tar file. The task gets the files under Folder in it as inputs.
	Archive string `json:"ar,omitempty"`
	Folder  string `json:"fo,omitempty"`
	// Checkpoint, if set, is what it goes on from. Ran is the time that went into that.
	Checkpoint Checkpoint    `json:"ck,omitzero"`
	Ran        time.Duration `json:"ra,omitempty"`
	// Stalls counts the attempts in a row that were asked to save, and saved nothing new.
	Stalls int `json:"st,omitempty"`
}

// Host is a machine, and how many of a task's ranks it has.
type Host struct {
	Name  string `json:"name"`
	Ranks int    `json:"ranks"`
}

// Ranks adds up the ranks of some hosts.
func Ranks(hosts []Host) (ranks int) {
	for _, host := range hosts {
		ranks += host.Ranks
	}
	return ranks
}
