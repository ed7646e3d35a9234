package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// scriptedSite stands for an agent, its manager and its workers. It starts a job as soon as it has the cores.
type scriptedSite struct {
	name      string
	grid      GridID
	catalogue wire.Catalogue
	// record, if set, gives its manager's record of a job that has started.
	record func(*scriptedJob) *wire.Record
	// silent keeps its reports from the broker. Its jobs go on.
	silent bool
	// refusal, if set, is how each new job ends at once.
	refusal wire.Cause
	// rule, if set, gives the words with which its manager refuses a job, or nothing.
	rule func(wire.Terms) string
	// problem, if set, is reported in place of the catalogue.
	problem string
	// catalogues counts those that it has sent. With a Refresh, it sends another only while that is wanted, and it is not deaf.
	catalogues   int
	wanted, deaf bool
	jobs         []*scriptedJob
	sequence     int64
	// lack is its answer to every question, unless it is deaf.
	lack      string
	questions []wire.Question
}

// scriptedJob is a lease at its site.
type scriptedJob struct {
	wire.LeaseReport
	terms     wire.Terms
	last      bool
	waiting   []wire.Task
	cancelled []wire.Ticket
	// running has the event that will end each running task.
	running []wire.Event
}

// newSite has nodes of 4 cores, at a price in credits a core-minute.
func newSite(name string, nodes int, price units.Credits) *scriptedSite {
	offer := market.Offer{Cluster: "main", Price: 60 * price * units.Credit, Speed: 1, NodeSize: units.Resources{Cores: 4}, StartDelay: 2 * clockStep, Lifetime: time.Minute}
	for node := range nodes {
		offer.Nodes = append(offer.Nodes, market.Node{Name: fmt.Sprint("node-", node)})
	}
	return &scriptedSite{name: name, catalogue: wire.Catalogue{Allow: []string{sites.Everyone}, Owner: name + "-owner", Offers: []market.Offer{offer}}}
}

func (s *scriptedSite) offer() *market.Offer { return &s.catalogue.Offers[0] }

func (s *scriptedSite) report() wire.Report {
	s.sequence++
	catalogue := s.catalogue
	catalogue.Offers = slices.Clone(catalogue.Offers)
	report := wire.Report{Stamp: wire.Stamp{Incarnation: "first", Sequence: s.sequence}, Problem: s.problem}
	if s.problem == "" && (catalogue.Refresh == 0 || s.wanted && !s.deaf) {
		report.Catalogue, s.catalogues = &catalogue, s.catalogues+1
	}
	for _, question := range s.questions {
		if !s.deaf {
			report.Answers = append(report.Answers, wire.Answer{Question: question, Lack: s.lack})
		}
	}
	for _, job := range s.jobs {
		if s.record != nil && job.Started {
			job.Record = s.record(job)
		}
		report.Leases = append(report.Leases, job.LeaseReport)
	}
	return report
}

func (s *scriptedSite) obey(orders wire.Orders) {
	var kept []*scriptedJob
	for _, order := range orders.Leases {
		job := &scriptedJob{LeaseReport: wire.LeaseReport{Tag: order.Tag}}
		if at := slices.IndexFunc(s.jobs, func(j *scriptedJob) bool { return j.Tag == order.Tag }); at >= 0 {
			job = s.jobs[at]
		} else if order.Terms == nil {
			job.end(wire.EndDied)
		} else {
			job.terms = *order.Terms
		}
		job.obey(order)
		kept = append(kept, job)
	}
	s.questions = orders.Questions
	s.jobs, s.wanted = kept, orders.WantsOffers || orders.WantsCatalogue
}

func (j *scriptedJob) obey(order wire.Order) {
	j.terms.Paid, j.last = max(j.terms.Paid, order.Paid), j.last || order.Last
	for _, task := range order.Tasks {
		j.waiting, j.Fed = append(j.waiting, task), task.Ticket
	}
	for j.End == nil && len(j.waiting) > 0 && j.waiting[0].Ticket <= order.Recall {
		if j.Started {
			j.note(wire.EventRecalled, j.waiting[0].Ticket)
		}
		j.waiting = j.waiting[1:]
	}
	j.cancelled = order.Cancel
	if !j.Started {
		j.Withheld = order.Recall
	}
	if order.Stop {
		j.interrupt(wire.EventInterrupted, wire.EndStopped)
	}
}

// work moves the site's jobs on by one step of the clock.
func (s *scriptedSite) work(h *harness) {
	free := slices.Repeat([]int{s.offer().NodeSize.Cores}, len(s.offer().Nodes))
	for _, job := range s.jobs {
		if job.Started && job.End == nil {
			job.work(h)
		}
		for i, node := range s.offer().Nodes {
			if job.End == nil && slices.Contains(job.Nodes, node.Name) {
				free[i] -= job.cores()
			}
		}
	}
	for _, job := range s.jobs {
		at := slices.IndexFunc(free, func(cores int) bool { return cores >= job.cores() })
		switch {
		case job.Started || job.End != nil:
		case s.refusal != "":
			job.end(s.refusal)
		case s.rule != nil && s.rule(job.terms) != "":
			job.End = &wire.End{Cause: wire.EndRefused, Detail: s.rule(job.terms), Lasting: true}
		case at >= 0:
			job.Started, job.Nodes, free[at] = true, []string{s.offer().Nodes[at].Name}, free[at]-job.cores()
			job.Hosts = []wire.Host{{Name: s.name, Ranks: job.cores()}}
		}
	}
}

func (j *scriptedJob) cores() int { return j.terms.Slots * j.terms.Program.Resources.Cores }

func (j *scriptedJob) work(h *harness) {
	j.Elapsed = min(j.Elapsed+clockStep, j.terms.Paid)
	j.running = slices.DeleteFunc(j.running, func(end wire.Event) bool {
		if end.At > j.Elapsed && slices.Contains(j.cancelled, end.Ticket) {
			end.Kind, end.At = wire.EventCancelled, j.Elapsed
		}
		if end.At <= j.Elapsed {
			j.note(end.Kind, end.Ticket)
			event := &j.Events[len(j.Events)-1]
			event.CPU, event.Memory = h.used.CPU, h.used.Memory
		}
		return end.At <= j.Elapsed
	})
	j.waiting = slices.DeleteFunc(j.waiting, func(task wire.Task) bool {
		cancelled := slices.Contains(j.cancelled, task.Ticket)
		if cancelled {
			j.note(wire.EventRecalled, task.Ticket)
		}
		return cancelled
	})
	if j.Elapsed == j.terms.Paid {
		j.interrupt(wire.EventCut, wire.EndPaidTime)
		return
	}
	for ; len(j.waiting) > 0 && len(j.running) < j.terms.Slots; j.waiting = j.waiting[1:] {
		task := j.waiting[0]
		if task.Needs > j.terms.Limit()-j.Elapsed {
			j.note(wire.EventNoTime, task.Ticket)
			continue
		}
		length, outcome := h.script(j.terms.Program.Script, task)
		j.note(wire.EventStarted, task.Ticket)
		j.running = append(j.running, wire.Event{Kind: outcome, Ticket: task.Ticket, At: j.Elapsed + length})
	}
	if j.last && len(j.running) == 0 {
		j.end(wire.EndStopped)
	}
}

func (j *scriptedJob) note(kind wire.EventKind, ticket wire.Ticket) {
	// Only a full disk interrupts a task while its job goes on.
	j.Events = append(j.Events, wire.Event{Kind: kind, Ticket: ticket, At: j.Elapsed, DiskFull: kind == wire.EventInterrupted && j.End == nil})
}

func (j *scriptedJob) interrupt(kind wire.EventKind, cause wire.Cause) {
	running := j.running
	j.end(cause)
	for _, task := range running {
		j.note(kind, task.Ticket)
	}
}

// end ends a job with no word about its running tasks.
func (j *scriptedJob) end(cause wire.Cause) {
	if j.End == nil {
		j.End, j.running = &wire.End{Cause: cause}, nil
	}
}

func (s *scriptedSite) killJobs(cause wire.Cause) {
	for _, job := range s.jobs {
		job.end(cause)
	}
}
