package agentcore

// renewHeartbeat tells a lease's worker that the broker still answers, a few times in each heartbeat timeout.
// A late answer renews nothing: the broker counts from when it heard the report.
func (a *Agent) renewHeartbeat(l *lease) {
	step := l.contract.Terms.HeartbeatTimeout / 4
	if step > 0 && l.claim == claimedByWorker && a.now.Sub(a.link.sentAt) < step && a.now.Sub(l.renewed) >= step {
		l.renewed, l.unfed.Renewal = a.now, l.folder.fed.Renewal+1
	}
}
