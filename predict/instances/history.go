package instances

import "slices"

// These bound the cost of a prediction, whatever the length of the history.
const (
	keptPerUser, keptInFlight   = 512, 32
	peerBuckets, keptPerBucket  = 4096, 4
	recentVoters, similarVoters = 40, 48
	maxVotes                    = 2*(recentVoters+similarVoters) + keptPerBucket
)

// user is what is kept of one user.
type user struct {
	// finished and inFlight are in order of submission.
	finished []instance
	inFlight []*submission
	// userCosts is nil until the user has enough jobs to learn from.
	userCosts *userCosts
}

// keepLatest adds a job in order of submission, and drops the earliest when there are too many.
func keepLatest(kept []instance, x instance, most int) []instance {
	at := len(kept)
	for at > 0 && kept[at-1].submit > x.submit {
		at--
	}
	kept = slices.Insert(kept, at, x)
	return kept[max(len(kept)-most, 0):]
}

// peerJobs gives the bucket of the site's latest jobs with x's request, or with x's program if x
// has no request.
func (p *Predictor) peerJobs(x *instance) *[]instance {
	key := uint64(x.request)
	if key == 0 {
		key = uint64(x.program)
	}
	return &p.peerBuckets[key*0x9e3779b97f4a7c15>>32%peerBuckets]
}

// neighbours visits the jobs that may vote on x: its user's latest, the user's earlier ones of the
// same shape, and other users' latest with the same request. All had ended when x was submitted.
// The rank counts the user's jobs since, and is zero for another user's.
func neighbours(x *instance, u *user, peerJobs []instance, visit func(n *instance, rank int)) {
	rank, similar := 0, 0
	for i := len(u.finished) - 1; i >= 0 && similar < similarVoters; i-- {
		n := &u.finished[i]
		if n.end > x.submit {
			continue
		}
		rank++
		if rank > recentVoters {
			if !x.sameShape(n) && (n.request != x.request || similar >= similarVoters/3) {
				continue
			}
			similar++
		}
		visit(n, rank)
	}
	if x.request == 0 && x.program == uint32(hash("")) {
		return
	}
	for i := range peerJobs {
		n := &peerJobs[i]
		if n.user != x.user && n.end <= x.submit && n.request == x.request && (x.request > 0 || n.program == x.program) {
			visit(n, 0)
		}
	}
}

func (x *instance) sameShape(n *instance) bool {
	return n.request == x.request && n.logCores == x.logCores && (x.request > 0 || n.program == x.program)
}
