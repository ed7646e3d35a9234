package agentcore

import (
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// claim says who took a lease first, as far as the agent has seen. A worker takes it to run it.
// The agent takes it to make sure that no worker ever will.
type claim int

const (
	claimOpen claim = iota
	claimedByWorker
	claimedByAgent
	// claimLost means that the lease's folder is missing or unusable.
	claimLost
)

// lease is all that the agent knows of one lease.
type lease struct {
	tag   wire.Tag
	claim claim
	// steady says that isSteady held when it was last asked, and that nothing has changed since.
	steady   bool
	contract record.Contract
	// leastPrice is the lowest price that the site accepted when the lease arrived.
	leastPrice units.Credits

	// arrivedIn is the sequence of the answer that brought the lease, or zero if it was found in the spool.
	arrivedIn int64
	// ordered says that the broker has asked for the lease since this agent started.
	ordered bool
	// settled says that the broker has finished with it.
	settled bool
	stop    bool
	// unfed holds the broker's orders that have yet to be written to the lease's feed file, which the worker reads.
	unfed record.Feed
	// withheld is the last ticket that is known to have been recalled before any worker came.
	withheld wire.Ticket

	folder  folderState
	inputs  inputState
	job     jobState
	bill    leaseBill
	backlog backlog
	uploads map[string]*upload
	// uploading counts the uploads under way.
	uploading int

	// admitted says that the site's limits have room for its next submission.
	admitted bool
	// blockedBy says which limit has no room.
	blockedBy string
	// withdrawal is set while the agent tries to end the lease before it starts. It is the end to report if no worker claims it first.
	withdrawal *wire.End
	// fault is why the agent cannot go on with a started lease.
	fault error

	elapsed time.Duration
	hosts   []wire.Host
	// heardAt is when the worker's clock was last seen to move.
	heardAt time.Time
	// renewed is when the worker's heartbeat timeout was last restarted.
	renewed time.Time
	// workerEnd is the end that the worker recorded. Without one, agentEnd is the end that the agent decided on.
	workerEnd *wire.End
	agentEnd  *wire.End

	// firstReport and lastOrder are the sequences of the first report, and of the latest answer, that listed the lease.
	firstReport, lastOrder int64
	reported               leaseSummary
}

func newLease(tag wire.Tag, contract record.Contract) *lease {
	return &lease{tag: tag, contract: contract, inputs: inputState{missing: commonChecksums(contract.Terms.Program)}}
}

// lostLease is a lease of which the spool tells nothing. It may still have a job.
func lostLease(tag wire.Tag, end wire.End) *lease {
	l := &lease{tag: tag}
	l.job.mayBeUnlisted = true
	l.lose(end)
	return l
}

func foundLease(found Found) *lease {
	if found.Err != nil {
		return lostLease(found.Tag, wire.End{Cause: wire.EndSiteFault, Detail: found.Err.Error()})
	}
	l := newLease(found.Tag, found.Contract)
	l.folder = folderState{created: true, attempted: found.Attempted, fed: found.Fed, unread: !found.Revoked}
	l.stop = found.Fed.Stop
	if found.Attempted {
		l.job.listingsLeft = listingsToAppear
	}
	l.agentEnd, l.folder.endRecorded = found.End, found.End != nil
	if found.Revoked {
		l.claim = claimedByAgent
		if l.agentEnd == nil {
			l.agentEnd = &wire.End{Cause: wire.EndRefused, Detail: "the agent restarted while it was withdrawing the lease"}
		}
	} else if found.End != nil {
		l.claim, l.job.workerGone = claimedByWorker, true
	}
	return l
}

// start takes note that a worker has the claim.
func (l *lease) start() {
	if l.claim != claimOpen {
		return
	}
	l.claim, l.withdrawal = claimedByWorker, nil
	// A listing from before the claim may have missed the worker's job.
	l.job.mayBeUnlisted, l.job.inListing = true, false
	if l.job.tries <= 1 {
		l.job.listingsLeft = 0
	}
}

// withdraw sets out to end a lease that has not started. The first reason stands.
func (l *lease) withdraw(cause wire.Cause, detail string) {
	if l.claim == claimOpen && l.withdrawal == nil {
		l.withdrawal = &wire.End{Cause: cause, Detail: detail}
	}
}

// lose ends a lease without the spool's help.
func (l *lease) lose(end wire.End) {
	l.claim, l.agentEnd, l.folder.endRecorded = claimLost, &end, true
}

// wanted reports whether the lease has not started, and still should.
func (l *lease) wanted() bool { return l.claim == claimOpen && l.withdrawal == nil }

// over reports whether nothing more will run in the lease.
func (l *lease) over() bool {
	return l.claim == claimedByAgent || l.claim == claimLost || l.workerEnd != nil || l.job.workerGone
}
