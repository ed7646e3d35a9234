package accuracy

import (
	"time"

	"github.com/gridbroker/gridbroker/testbed/workload"
)

// Score says how accurate one predictor was.
type Score struct {
	// MAE is the mean absolute error, in seconds.
	MAE float64
	// Accuracy is the mean of min(prediction, runtime) / max(prediction, runtime).
	Accuracy float64
	// Coverage is the share of jobs that stayed within the 90% bound. A predictor with no bound
	// of its own is scored on its estimate.
	Coverage float64
}

// Scores compares three predictors: package instances, the mean of a user's last two jobs, and the user's request.
type Scores struct{ Instances, LastTwo, User Score }

// Evaluate takes jobs in order of submission. With none, every figure is zero.
func Evaluate(jobs []workload.LoggedJob) (s Scores) {
	for i, f := range forecasts(jobs) {
		run, request := runtimeOf(jobs[i]), jobs[i].Request
		s.Instances.add(run, f.typical, f.upper)
		s.LastTwo.add(run, f.lastTwo, f.lastTwo)
		s.User.add(run, request, request)
	}
	count := float64(max(len(jobs), 1))
	return Scores{s.Instances.over(count), s.LastTwo.over(count), s.User.over(count)}
}

func (s *Score) add(run, estimate, bound time.Duration) {
	s.MAE += (estimate - run).Abs().Seconds()
	s.Accuracy += float64(min(estimate, run)) / float64(max(estimate, run))
	if run <= bound {
		s.Coverage++
	}
}

func (s Score) over(count float64) Score {
	return Score{s.MAE / count, s.Accuracy / count, s.Coverage / count}
}

// runtimeOf leaves out the moments that a job outlived its request while it was being killed.
func runtimeOf(job workload.LoggedJob) time.Duration { return min(job.Run, job.Request) }
