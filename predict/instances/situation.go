package instances

import "math"

const circumstanceCount = 8

// situation is what a user was doing when a job was submitted.
type situation struct {
	// circumstances each shift what the differences between jobs cost. The first is always 1.
	circumstances [circumstanceCount]float32
	// logElapsed is the logarithm of the longest time that an unfinished job with the same request has
	// run. logLatestElapsed is the same for the latest such job.
	logElapsed, logLatestElapsed float32
	// peerJobs is a snapshot from the time of submission. By the end of a long job the bucket would
	// have been replaced, and only short jobs would teach what other users' votes are worth.
	peerJobs []instance
}

// newSituation describes what x's user was doing at its submission. It also sets x's logThink,
// logPause and logBefore.
func newSituation(x *instance, u *user) (s situation) {
	lastEnd, lastSubmit, latestStart := math.Inf(-1), math.Inf(-1), math.Inf(-1)
	var waiting, running bool
	unfinished := func(n *instance, start float64) {
		lastSubmit = max(lastSubmit, n.submit)
		switch {
		case start > x.submit:
			waiting = true
		case x.request == n.request:
			running, latestStart = true, max(latestStart, start)
			s.logElapsed = max(s.logElapsed, logOf(x.submit-start))
		}
	}
	for _, other := range u.inFlight {
		if other.job.submit <= x.submit {
			unfinished(&other.job, other.start)
		}
	}
	var last *instance
	for i := max(len(u.finished)-keptInFlight, 0); i < len(u.finished); i++ {
		if n := &u.finished[i]; n.end <= x.submit {
			last, lastEnd, lastSubmit = n, max(lastEnd, n.end), max(lastSubmit, n.submit)
		} else if n.submit <= x.submit {
			// A history that is loaded in bulk holds jobs that had not ended yet.
			unfinished(n, n.end-n.runtime.Seconds())
		}
	}
	const longAgo = 1e6
	x.logThink, x.logPause = logOf(min(x.submit-lastEnd, longAgo)), logOf(min(x.submit-lastSubmit, longAgo))
	if running {
		s.logLatestElapsed = logOf(x.submit - latestStart)
	}
	s.circumstances = [...]float32{1, (x.logThink - 7) / 4, (x.logPause - 6) / 4, oneIf(waiting), oneIf(running), 0, 0, 0}
	if x.request > 0 {
		s.circumstances[5] = (x.logRequest - 8) / 3
	}
	if last != nil {
		x.logBefore = last.logRuntime
		s.circumstances[6], s.circumstances[7] = oneIf(!x.sameShape(last)), oneIf(last.logRuntime < logBrief)
	}
	return s
}
