package instances

import (
	"math"
	"math/bits"
	"slices"
	"time"
)

// The ways in which a vote may deserve less weight, or more.
const (
	requestRatio = iota
	requestDiffers
	coresRatio
	coresDiffer
	shapeDiffers
	programDiffers
	queueDiffers
	clusterDiffers
	parametersDiffer
	inputRatio
	recency
	notLatest
	recencyInShape
	submitGap
	endGap
	timeOfDay
	thinkRatio
	pauseRatio
	otherUser
	unscaled
	unscaledRatio
	shareOfRequest
	brief
	stopped
	outlasted
	outlastedByLatest
	unlikeLast
	previousRuntimeRatio
	featureCount
)

type features [featureCount]float32

// priorCosts are what a site starts from.
func priorCosts() features {
	return features{
		requestRatio: 1.2, requestDiffers: 0.7, coresRatio: 0.6, coresDiffer: 0.4, programDiffers: 0.8, queueDiffers: 0.5,
		clusterDiffers: 1, parametersDiffer: 3, inputRatio: 2, recency: 0.35, recencyInShape: 0.2, submitGap: 0.5, otherUser: 3,
		outlasted: 0.5, outlastedByLatest: 0.5, thinkRatio: 0.2, pauseRatio: 0.2,
	}
}

const (
	// logBrief is about a minute: a job that ends sooner has often failed.
	logBrief = 4.1
	// killedNeeds is the guess at what a job needed, over the time after which it was killed.
	killedNeeds = 2
	day         = 24 * 60 * 60
)

// vote is one runtime that a finished job suggests.
type vote struct {
	from     *instance
	runtime  time.Duration
	weight   float64
	features features
}

// collectVotes gathers the votes on a job. They are valid until the next call.
func (p *Predictor) collectVotes(x *instance, u *user, s *situation) []vote {
	votes, inShape := p.votes[:0], 0
	neighbours(x, u, s.peerJobs, func(n *instance, rank int) {
		votes = votes[:len(votes)+1]
		v := &votes[len(votes)-1]
		v.from, v.features = n, features{}
		v.features.compare(x, n)
		v.features[recency], v.features[notLatest], v.features[otherUser] = logOf(float64(rank-1)), oneIf(rank != 1), oneIf(rank == 0)
		if rank > 0 && x.sameShape(n) {
			v.features[recencyInShape] = logOf(float64(inShape)) - 2
			inShape++
		}
		if rank > 0 {
			v.features[previousRuntimeRatio] = atMost(abs(n.logBefore-x.logBefore), 3) / 2
		}
		needed := float64(n.runtime)
		if n.killed {
			needed *= killedNeeds
		}
		if x.request == n.request || x.request == 0 || n.request == 0 {
			v.suggest(needed, x, s)
			return
		}
		// Another request may mean other work, or only another guess at the same: the job votes for both.
		votes = append(votes, *v)
		scaled, same := &votes[len(votes)-2], &votes[len(votes)-1]
		scaled.suggest(needed*float64(x.request)/float64(n.request), x, s)
		same.suggest(needed, x, s)
		same.features[unscaled], same.features[unscaledRatio] = 1, same.features[requestRatio]
	})
	p.votes = votes
	weigh(votes, p.costs.in(s, u.userCosts))
	return votes
}

func (f *features) compare(x, n *instance) {
	f[requestRatio], f[requestDiffers] = atMost(abs(x.logRequest-n.logRequest), 3), oneIf(x.request != n.request)
	f[coresRatio], f[coresDiffer] = atMost(abs(x.logCores-n.logCores), 3), oneIf(x.logCores != n.logCores)
	f[shapeDiffers] = oneIf(!x.sameShape(n))
	f[programDiffers], f[queueDiffers], f[clusterDiffers] = oneIf(x.program != n.program), oneIf(x.queue != n.queue), oneIf(x.cluster != n.cluster)
	if differing := x.parameters ^ n.parameters; differing != 0 {
		f[parametersDiffer] = 0.5 + float32(bits.OnesCount64(differing))/float32(bits.OnesCount64(x.parameters|n.parameters))
	}
	f[inputRatio] = atMost(abs(x.logInput-n.logInput), 3)
	gap := x.submit - n.submit
	f[submitGap], f[endGap] = logOf(gap/60)/2, logOf((x.submit-n.end)/60)/2
	f[timeOfDay] = atMost(4*(1-abs(float32(int64(gap)%day)/(day/2)-1)), 1)
	f[thinkRatio], f[pauseRatio] = abs(x.logThink-n.logThink)/3, abs(x.logPause-n.logPause)/3
	f[brief], f[stopped] = oneIf(n.logRuntime < logBrief), oneIf(n.killed || n.exhausted())
}

func (v *vote) suggest(nanoseconds float64, x *instance, s *situation) {
	v.runtime = capped(nanoseconds, x.request)
	logRuntime := logOf(float64(v.runtime) / 1e9)
	if x.request > 0 {
		v.features[shareOfRequest] = float32(v.runtime) / float32(x.request)
	}
	v.features[outlasted], v.features[outlastedByLatest] = oneIf(logRuntime < s.logElapsed), oneIf(logRuntime < s.logLatestElapsed)
	v.features[unlikeLast] = atMost(abs(logRuntime-x.logBefore), 2) / 2
}

// weigh gives weights that fall exponentially with distance, and sum to 1.
func weigh(votes []vote, costs features) {
	nearest, total := math.Inf(1), 0.0
	for i := range votes {
		var a, b, c, d float32 // Four sums do not wait for each other.
		f := &votes[i].features
		for k := 0; k < featureCount; k += 4 {
			a, b, c, d = a+costs[k]*f[k], b+costs[k+1]*f[k+1], c+costs[k+2]*f[k+2], d+costs[k+3]*f[k+3]
		}
		votes[i].weight = float64(a + b + c + d)
		if votes[i].weight < nearest {
			nearest = votes[i].weight
		}
	}
	for i := range votes {
		votes[i].weight = decay(votes[i].weight - nearest)
		total += votes[i].weight
	}
	share := 1 / total
	for i := range votes {
		votes[i].weight *= share
	}
}

// negligible is the weight under which a vote is not counted.
const negligible = 0.002

// byRuntime lists the votes that count, the shortest first. The list is valid until the next.
func (p *Predictor) byRuntime(votes []vote) []*vote {
	// Integers sort several times faster than anything that needs a comparison function.
	// The last byte of each says which vote it is.
	keys := p.keys[:0]
	for i := range votes {
		if votes[i].weight >= negligible {
			keys = append(keys, math.Float64bits(float64(votes[i].runtime))&^0xff|uint64(i))
		}
	}
	slices.Sort(keys)
	sorted, total := p.sorted[:0], 0.0
	for _, key := range keys {
		sorted = append(sorted, &votes[key&0xff])
		total += votes[key&0xff].weight
	}
	for _, v := range sorted {
		v.weight /= total
	}
	p.keys, p.sorted = keys, sorted
	return sorted
}
