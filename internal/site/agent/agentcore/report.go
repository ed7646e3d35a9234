package agentcore

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

const (
	// maxReportBytes bounds the events of a report, leaving room for the rest under 8 MiB.
	maxReportBytes = 6 << 20
	// catalogueWait is how long the first report waits for a slow description.
	catalogueWait = 2 * time.Second
)

// linkState follows the exchanges with the broker.
type linkState struct {
	startedAt time.Time
	// stamp identifies the latest report, and sentAt is when it was sent.
	stamp  wire.Stamp
	sentAt time.Time
	busy   bool
	retry  retry
	// applied is the sequence of the latest answer that was applied.
	applied int64
	// reportNow asks for a report at once.
	reportNow bool
	// problem is the Problem that the latest report carried.
	problem string
}

// leaseSummary is the part of a lease's state whose change is reported at once.
type leaseSummary struct {
	job, waits                string
	started, suspended, ended bool
	reserved, located         bool
	events                    int
	withheld                  wire.Ticket
}

func (a *Agent) report() {
	link := &a.link
	// Where reports are few, one waits for the journals that are being read.
	reading := a.pace.ReportGap > 0 && slices.ContainsFunc(a.unsteady, func(l *lease) bool { return l.folder.busy })
	if link.busy || reading || !a.readyForFirstReport() || !a.reportDue() {
		return
	}
	link.stamp.Sequence++
	link.busy, link.reportNow, link.sentAt, link.problem = true, false, a.now, a.problem()
	report := wire.Report{Stamp: link.stamp, Catalogue: a.catalogueToSend(), Problem: link.problem, Answers: slices.Clone(a.inquiry.answers)}
	if len(a.leases) > 0 {
		report.Leases = make([]wire.LeaseReport, len(a.leases))
	}
	room := maxReportBytes
	for turn := range a.leases {
		// Leases take turns at going first, so that none can fill every report.
		i := (int(link.stamp.Sequence) + turn) % len(a.leases)
		report.Leases[i], room = a.reportLease(a.leases[i], room)
	}
	a.do(Exchange{Report: report})
}

// readyForFirstReport holds the first report until it can tell what the site sells, and
// which leases have started.
func (a *Agent) readyForFirstReport() bool {
	if a.link.stamp.Sequence > 0 {
		return true
	}
	unread := func(l *lease) bool { return l.folder.unread && l.watched() }
	return !slices.ContainsFunc(a.leases, unread) && (a.catalogue.tried() || a.due(a.link.startedAt.Add(catalogueWait)))
}

func (a *Agent) reportDue() bool {
	link := &a.link
	changed := func(l *lease) bool { return l.firstReport == 0 || a.summarize(l) != l.reported }
	// A long journal is read in parts. Its worker is in no hurry, so one report, and one commit, can carry them all.
	hasMoreToTell := func(l *lease) bool { return l.folder.busy && l.pollsInStock() > 1 }
	switch {
	case link.retry.failures > 0:
		return a.due(link.retry.at)
	case link.stamp.Sequence > 0 && !a.due(link.sentAt.Add(a.pace.ReportGap)):
		return false
	case link.reportNow || a.problem() != link.problem:
		return true
	case slices.ContainsFunc(a.leases, changed) && !slices.ContainsFunc(a.unsteady, hasMoreToTell):
		return true
	case a.rest.resting && a.rest.listening && a.rest.news != 0:
		return a.due(a.endOfRest(link.sentAt))
	case len(a.leases) > 0:
		return a.due(link.sentAt.Add(a.hurried(a.pace.OpenReport, a.pace.OpenReport/5)))
	}
	return a.due(link.sentAt.Add(a.eager(a.pace.IdleReport, link.sentAt)))
}

func (a *Agent) summarize(l *lease) leaseSummary {
	if l.settled {
		return l.reported
	}
	return leaseSummary{
		job:       l.job.status.ID,
		waits:     a.waitReason(l),
		started:   l.claim == claimedByWorker,
		suspended: l.job.status.Suspended,
		reserved:  l.job.status.Reserved,
		located:   l.hosts != nil && l.contract.Terms.Reserved > 0,
		withheld:  l.withheld,
		ended:     l.end() != nil,
		events:    max(l.backlog.after+l.backlog.ready, l.backlog.stored),
	}
}

func (a *Agent) reportLease(l *lease, room int) (wire.LeaseReport, int) {
	if l.firstReport == 0 {
		l.firstReport = a.link.stamp.Sequence
	}
	l.reported = a.summarize(l)
	report := wire.LeaseReport{
		Tag:       l.tag,
		Job:       l.job.status.ID,
		Nodes:     l.job.status.Nodes,
		Waits:     a.waitReason(l),
		Started:   l.claim == claimedByWorker,
		Suspended: l.job.status.Suspended,
		Reserved:  l.job.status.Reserved,
		Hosts:     l.hosts,
		Elapsed:   l.elapsed,
		Record:    a.record(l),
		Fed:       l.folder.fed.Ticket,
		Withheld:  l.withheld,
		After:     l.backlog.after,
	}
	report.Events, room = l.backlog.take(room)
	if len(report.Events) == len(l.backlog.events) && !l.settled {
		report.End = l.end()
	}
	return report, room
}

func (a *Agent) problem() string {
	switch {
	case a.spool.problem != nil:
		return "the spool failed: " + a.spool.problem.Error()
	case a.catalogue.failure != nil && a.now.Sub(a.catalogue.describedAt) >= a.offerLifetime():
		return "the local manager does not answer: " + a.catalogue.failure.Error()
	}
	return ""
}

func (a *Agent) exchangeFailed(stamp wire.Stamp) {
	if link := &a.link; link.busy && stamp == link.stamp {
		link.busy = false
		link.retry.fail(a.now)
		// The broker may have missed the catalogue, or be starting afresh.
		a.catalogue.mustSend = true
	}
}
