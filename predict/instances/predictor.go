package instances

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Predictor holds the history of one site. No method is safe for concurrent use.
type Predictor struct {
	users       map[uint64]*user
	peerBuckets [peerBuckets][]instance
	costs       siteCosts
	// level is the quantile of the votes that has been holding nine jobs in ten.
	level float64
	// now is the latest time seen, which stands in for those that are not given.
	now      float64
	outcomes int

	// These are reused from call to call.
	votes  []vote
	keys   []uint64
	sorted []*vote
}

// Ticket ties a job's outcome to what was known and predicted when it was submitted.
// A ticket that is never used costs nothing.
type Ticket struct{ submission *submission }

type submission struct {
	job       instance
	situation situation
	start     float64
	// upper is zero if nothing could be predicted.
	upper time.Duration
}

// Neighbour is a finished job behind a prediction.
type Neighbour struct {
	ID int64
	// Runtime is its own, and Suggests what it says of the job to be predicted.
	Runtime, Suggests time.Duration
	// Weight is its share of the prediction.
	Weight float64
}

// New gives a predictor with no history.
func New() *Predictor {
	p := &Predictor{users: map[uint64]*user{}, level: coverage, votes: make([]vote, 0, maxVotes)}
	p.costs[0].costs = priorCosts()
	return p
}

// Predict changes no later answer. It is false when no history bears on the job: its user has no
// finished job, nor has anyone with its request, or its program if it has no request.
func (p *Predictor) Predict(job Job) (Prediction, bool) {
	s := p.submission(job)
	return p.predict(&s)
}

// Submit predicts a job that is really submitted, and records it as evidence for its user's next
// jobs. Pass the prediction's ticket to Start and Learn.
func (p *Predictor) Submit(job Job) (Prediction, bool) {
	s := p.submission(job)
	prediction, known := p.predict(&s)
	s.upper, prediction.Ticket = prediction.Upper, Ticket{&s}
	u := p.registerUser(s.job.user)
	u.inFlight = append(u.inFlight[max(len(u.inFlight)+1-keptInFlight, 0):], &s)
	p.now = max(p.now, s.job.submit)
	return prediction, known
}

// Start says that a submitted job began to run. It is optional, and sharpens predictions.
func (p *Predictor) Start(ticket Ticket, at time.Time) {
	if ticket.submission != nil {
		ticket.submission.start = secondsOr(at, p.now)
	}
}

// Learn adds a finished job. To load a history, give its jobs in order of submission, without
// tickets: each is then predicted from the jobs that had ended before it. With no runtime, as for a
// job that was cancelled in the queue, it only closes the ticket.
func (p *Predictor) Learn(job Job, outcome Outcome) {
	s := outcome.Ticket.submission
	if s == nil {
		s = new(p.submission(job))
		prediction, _ := p.predict(s)
		s.upper = prediction.Upper
	}
	u := p.registerUser(s.job.user)
	u.inFlight = slices.DeleteFunc(u.inFlight, func(other *submission) bool { return other == s })
	if outcome.Runtime <= 0 {
		return
	}
	x := s.job
	x.id, x.runtime, x.killed, x.logRuntime = outcome.ID, outcome.Runtime, outcome.Killed, logOf(outcome.Runtime.Seconds())
	x.end = max(secondsOr(outcome.End, x.submit+x.runtime.Seconds()), x.submit)
	p.correct(&x, u, s)
	p.keep(x, u)
}

func (p *Predictor) keep(x instance, u *user) {
	u.finished = keepLatest(u.finished, x, keptPerUser)
	if u.userCosts == nil && len(u.finished) >= regularAfter {
		u.userCosts = new(userCosts)
	}
	// Open tickets still refer to the old bucket, so it is copied.
	*p.peerJobs(&x) = keepLatest(slices.Clone(*p.peerJobs(&x)), x, keptPerBucket)
	p.now = max(p.now, x.end)
}

// correct moves the costs and the level of the bound, now that a job's runtime is known.
func (p *Predictor) correct(x *instance, u *user, s *submission) {
	runtime := capped(float64(x.runtime), x.request)
	// A job that was killed early would have run for longer, and nobody knows how much.
	cutShort := x.killed && !x.exhausted()
	if missed := runtime > s.upper; s.upper > 0 && (missed || !cutShort) {
		p.level = calibrated(p.level, missed)
	}
	// Later jobs of a burst, and short jobs, teach little. Only one in four is worth collecting the
	// votes again.
	p.outcomes++
	if minor := x.logPause < logBurst || x.request > 0 && x.request <= shortRequest; cutShort || minor && p.outcomes%4 != 0 {
		return
	}
	if sorted := p.byRuntime(p.collectVotes(x, u, &s.situation)); len(sorted) > 0 {
		gradient := gradientOf(sorted, runtime, x.request)
		p.costs.learn(&gradient, &s.situation, u.userCosts)
	}
}

// Neighbours gives the jobs behind a prediction, the heaviest first. All are the same user's:
// what their weights lack of 1 is the say of other users' jobs, which are never named.
func (p *Predictor) Neighbours(job Job) (found []Neighbour) {
	s := p.submission(job)
	sorted := p.byRuntime(p.collectVotes(&s.job, p.userOf(s.job.user), &s.situation))
	slices.SortStableFunc(sorted, func(a, b *vote) int { return cmp.Compare(b.weight, a.weight) })
	listed := map[*instance]int{}
	for _, v := range sorted {
		if at, again := listed[v.from]; again {
			found[at].Weight += v.weight
		} else if v.from.user == s.job.user {
			listed[v.from] = len(found)
			found = append(found, Neighbour{v.from.id, v.from.runtime, v.runtime, v.weight})
		}
	}
	slices.SortStableFunc(found, func(a, b Neighbour) int { return cmp.Compare(b.Weight, a.Weight) })
	return found
}

func (p *Predictor) submission(job Job) submission {
	s := submission{job: p.describe(job), start: math.Inf(1)}
	s.situation = newSituation(&s.job, p.userOf(s.job.user))
	s.situation.peerJobs = *p.peerJobs(&s.job)
	return s
}

func (p *Predictor) predict(s *submission) (Prediction, bool) {
	sorted := p.byRuntime(p.collectVotes(&s.job, p.userOf(s.job.user), &s.situation))
	if len(sorted) == 0 {
		return Prediction{}, false
	}
	return newPrediction(sorted, p.level, s.job.request), true
}

// userOf gives a blank for a user who is not known.
func (p *Predictor) userOf(name uint64) *user {
	if u := p.users[name]; u != nil {
		return u
	}
	return new(user)
}

func (p *Predictor) registerUser(name uint64) *user {
	u := p.userOf(name)
	p.users[name] = u
	return u
}
