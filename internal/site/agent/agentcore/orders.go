package agentcore

import (
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
)

// maxTagLength is where OAR cuts a job's name.
const maxTagLength = 100

func (a *Agent) answered(orders wire.Orders) {
	link, answers := &a.link, orders.Answers
	if answers.Incarnation != link.stamp.Incarnation || answers.Sequence <= link.applied || answers.Sequence > link.stamp.Sequence {
		return
	}
	link.applied = answers.Sequence
	if answers == link.stamp {
		link.busy, link.retry = false, retry{}
	}
	a.rest.news = orders.News
	a.catalogue.wanted = orders.WantsOffers
	a.asked(orders.Questions)
	if orders.WantsCatalogue {
		// With nothing to send, a report at once would only bring the same answer.
		a.catalogue.mustSend = true
		link.reportNow = link.reportNow || a.offersLeft() > 0
	}
	next := 0
	for i := range orders.Leases {
		order := &orders.Leases[i]
		// Orders mostly come in the order of the leases, which saves looking them up.
		for next < len(a.leases) && a.leases[next].tag != order.Tag && a.leases[next].over() {
			next++
		}
		var l *lease
		if next < len(a.leases) && a.leases[next].tag == order.Tag {
			l, next = a.leases[next], next+1
		} else {
			l = a.byTag[order.Tag]
		}
		if l == nil {
			if !isSafeTag(order.Tag) {
				continue
			}
			l = a.leaseFor(*order)
			a.add(l, true)
		}
		l.lastOrder = answers.Sequence
		a.apply(l, order)
		if answers == link.stamp {
			a.renewHeartbeat(l)
		}
		l.steady = l.isSteady()
	}
	for _, l := range a.leases {
		if reported := l.firstReport > 0 && l.firstReport <= answers.Sequence; reported && l.lastOrder != answers.Sequence {
			l.settle()
		}
	}
}

// isSafeTag reports whether a tag can name a folder and a job, and be no command's option.
func isSafeTag(tag wire.Tag) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789-"
	return tag != "" && len(tag) <= maxTagLength && tag[0] != '-' && strings.Trim(string(tag), letters) == ""
}

func (a *Agent) apply(l *lease, order *wire.Order) {
	if l.settled {
		return
	}
	l.ordered, l.stop = true, l.stop || order.Stop
	l.unfed.Add(record.Feed{Tasks: order.Tasks, Recall: order.Recall, Cancel: order.Cancel, Stop: order.Stop, Last: order.Last, Paid: order.Paid, Sessions: order.Sessions})
	l.unfed = l.folder.fed.News(l.unfed)

	before := l.backlog.stored
	l.backlog.store(order.Stored)
	if l.claim == claimLost && len(l.backlog.events) == 0 {
		l.backlog.after = l.backlog.stored // It has no journal to catch up with.
	}
	if l.backlog.stored > before && l.backlog.unsent() {
		a.link.reportNow = true
	}
}

func (a *Agent) leaseFor(order wire.Order) *lease {
	if order.Terms == nil {
		return lostLease(order.Tag, wire.End{Cause: wire.EndDied, Detail: "the site's spool has no record of it"})
	}
	contract := record.Contract{
		Site:     a.site.Name,
		Setup:    a.site.Setup,
		Terms:    *order.Terms,
		StartBy:  a.now.Add(order.Terms.StartWithin),
		Batch:    a.site.Manager != sites.Builtin,
		Bell:     a.bell,
		Limits:   a.taskLimits(*order.Terms),
		Patience: a.pace.WorkerPatience + order.Terms.Standby,
	}
	for _, set := range order.Terms.Program.Data {
		contract.Data = append(contract.Data, a.site.Data[set])
	}
	if order.Terms.Program.Container.Image != "" {
		contract.Apptainer = a.site.Apptainer
	}
	if order.Terms.Program.Workdir.Path != "" {
		contract.Workdirs = a.site.WorkdirsOf(order.Terms.Account)
	}
	if order.Terms.Reserved > 0 {
		contract.Start, contract.Patience = a.now.Add(order.Terms.Reserved), order.Terms.Limit()
	}
	return newLease(order.Tag, contract)
}

// settle ends a lease that the broker has finished with.
func (l *lease) settle() {
	if l.settled {
		return
	}
	l.settled, l.stop, l.steady = true, true, false
	l.unfed = l.folder.fed.News(record.Feed{Stop: true})
	l.backlog = backlog{after: l.backlog.after, stored: l.backlog.after}
}
