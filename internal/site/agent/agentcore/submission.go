package agentcore

import "slices"

// nextSubmission gives the call that submits the oldest admitted lease, with all that are like it if the driver takes arrays.
func (a *Agent) nextSubmission() Action {
	at := slices.IndexFunc(a.unsteady, func(l *lease) bool { return l.admitted && !a.held(l) })
	if at < 0 || !a.unsteady[at].folder.attempted {
		return nil
	}
	first, later := a.unsteady[at], a.unsteady[at+1:]
	if !a.arrays {
		return Submit{Job: a.beginSubmission(first)}
	}
	// Leases that came together go together, however the writes to their folders race.
	if slices.ContainsFunc(later, func(l *lease) bool { return l.arrivedIn == first.arrivedIn && l.awaitsFolder() }) {
		return nil
	}
	jobs := []Job{a.beginSubmission(first)}
	for _, l := range later {
		if l.admitted && l.folder.attempted && alike(a.jobOf(l), jobs[0]) {
			jobs = append(jobs, a.beginSubmission(l))
		}
	}
	if len(jobs) == 1 {
		return Submit{Job: jobs[0]}
	}
	return SubmitArray{Jobs: jobs}
}

// awaitsFolder reports whether a write to the spool is due before the lease can be submitted.
func (l *lease) awaitsFolder() bool {
	return l.wanted() && (!l.folder.created || l.admitted && !l.folder.attempted)
}

// alike reports whether two jobs ask the same of the manager.
func alike(a, b Job) bool {
	a.Tag = b.Tag
	return a == b
}

func (a *Agent) beginSubmission(l *lease) Job {
	l.admitted, l.job.submitting = false, true
	l.job.tries++
	return a.jobOf(l)
}

// arraySubmitted ends the submission of the jobs that the driver tried. The others keep their turn.
func (a *Agent) arraySubmitted(jobs []Job, tried int, err error) {
	for i, job := range jobs {
		l := a.changing(job.Tag)
		if i < max(tried, 1) {
			a.submitted(l, err)
			continue
		}
		l.admitted, l.job.submitting = true, false
		l.job.tries--
	}
}
