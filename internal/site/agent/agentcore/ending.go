package agentcore

import (
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// checkEnd decides whether a lease must end, or has ended.
func (a *Agent) checkEnd(l *lease) {
	if l.wanted() {
		a.checkUnstarted(l)
	}
	if l.claim != claimedByWorker {
		return
	}
	if l.job.leaveBy.IsZero() && (l.stop || l.workerEnd != nil) {
		l.job.leaveBy = a.now.Add(a.pace.Linger)
		if l.workerEnd == nil {
			l.job.leaveBy = l.job.leaveBy.Add(l.contract.Terms.Program.Checkpoint.Notice())
		}
		a.noteJobActivity()
	}
	if l.folder.drained && l.workerEnd == nil && l.agentEnd == nil {
		l.agentEnd = l.inferEnd()
	}
}

func (a *Agent) checkUnstarted(l *lease) {
	switch {
	case l.stop:
		l.withdraw(wire.EndStopped, "")
	case a.due(l.contract.StartBy):
		l.withdraw(wire.EndExpired, explain("it did not start in time", a.waitReason(l)))
	case l.admitted || l.job.mayExist():
	case l.job.seen:
		a.strike(l, explain("its job ended before a worker started", l.job.status.Reason))
	case l.job.tries-l.job.excused >= maxSubmissions:
		a.giveUpSubmitting(l)
	default:
		if reason := a.refusal(l.contract.Terms, l.leastPrice); reason != "" {
			l.withdraw(wire.EndRefused, reason)
		}
	}
}

// inferEnd is the end of a started lease whose worker recorded no end.
func (l *lease) inferEnd() *wire.End {
	status := l.job.status
	switch {
	case l.fault != nil:
		return &wire.End{Cause: wire.EndSiteFault, Detail: l.fault.Error()}
	case status.State == agent.JobLost:
		return &wire.End{Cause: wire.EndSiteFault, Detail: explain("the site lost its job", status.Reason)}
	case l.stop && l.job.cancelled:
		return &wire.End{Cause: wire.EndStopped, Detail: "its worker did not stop, so its job was cancelled"}
	}
	detail := explain("its worker disappeared, and did not report why", status.Reason)
	return &wire.End{Cause: wire.EndDied, Detail: withOutput(detail, l.job.output)}
}

func withOutput(detail, output string) string {
	if output == "" {
		return detail
	}
	return detail + "; the job's output ends with: " + output
}

// end gives how the lease ended, once every event is read and no job is left:
// an embedded run exits on its last settlement, and must leave nothing behind.
func (l *lease) end() *wire.End {
	switch {
	case l.job.mayExist():
		return nil
	case l.agentEnd == nil && l.workerEnd != nil && l.workerEnd.Cause == wire.EndDied && l.job.status.State == agent.JobLost:
		// The worker knows only that it was told to leave. The manager knows why.
		return l.inferEnd()
	case l.agentEnd == nil:
		return l.workerEnd
	case !l.folder.endRecorded, l.claim == claimedByWorker && !l.folder.drained:
		return nil
	}
	return l.agentEnd
}

// explain adds a reason to a statement, if there is one.
func explain(statement, reason string) string {
	if reason == "" {
		return statement
	}
	return statement + ": " + reason
}
