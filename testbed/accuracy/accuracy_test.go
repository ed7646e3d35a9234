package accuracy

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

func load(t testing.TB, name string) []workload.LoggedJob {
	jobs, _, err := workload.LoadLogged(filepath.Join(needs.Data(t), "traces", name+"-cln.swf.gz"))
	if err != nil {
		t.Fatal(err)
	}
	return jobs
}

func TestPublicLogs(t *testing.T) {
	for name, want := range map[string]struct {
		jobs                    int
		user, lastTwo, baseline Score
	}{
		"KTH-SP2-1996-2.1":  {28467, Score{MAE: 4808, Accuracy: 0.473}, Score{MAE: 5511, Accuracy: 0.518}, Score{MAE: 3515, Accuracy: 0.607}},
		"CTC-SP2-1996-3.1":  {77199, Score{MAE: 13139, Accuracy: 0.392}, Score{MAE: 7278, Accuracy: 0.551}, Score{MAE: 6208, Accuracy: 0.610}},
		"SDSC-SP2-1998-4.2": {53999, Score{MAE: 9410, Accuracy: 0.323}, Score{MAE: 4298, Accuracy: 0.581}, Score{MAE: 3385, Accuracy: 0.640}},
	} {
		jobs := load(t, name)
		got := Evaluate(jobs)
		rounded := func(s Score) Score {
			return Score{MAE: math.Round(s.MAE), Accuracy: math.Round(1000*s.Accuracy) / 1000}
		}
		if len(jobs) != want.jobs || rounded(got.User) != want.user || rounded(got.LastTwo) != want.lastTwo {
			t.Errorf("%s has %d jobs and gave %+v", name, len(jobs), got)
		}
		if ours := got.Instances; ours.MAE > want.baseline.MAE || ours.Accuracy < want.baseline.Accuracy || math.Abs(ours.Coverage-0.9) > 0.02 {
			t.Errorf("%s gave %+v", name, ours)
		}
	}
}

func randomLog(count, users int) []workload.LoggedJob {
	random, jobs := rand.New(rand.NewPCG(1, 1)), make([]workload.LoggedJob, count)
	for i := range jobs {
		request := time.Hour << random.IntN(3)
		jobs[i] = workload.LoggedJob{Wait: time.Duration(random.IntN(60)) * time.Minute, Job: workload.Job{
			Submit: time.Duration(i/2) * 5 * time.Minute, Run: time.Duration(1+random.IntN(200)) * time.Minute,
			Request: request, Cores: 1 + random.IntN(2), User: random.IntN(users + 1),
		}}
	}
	return jobs
}

func TestChangingTheFutureChangesNoPrediction(t *testing.T) {
	jobs := randomLog(600, 4)
	want := forecasts(jobs)
	for last := 51; last < 550; last += 50 {
		now, changed := jobs[last].Submit, slices.Clone(jobs)
		for i := range changed {
			switch job := &changed[i]; {
			case i > last:
				job.User, job.Request, job.Run = 1, time.Minute, time.Second
			case job.Submit+job.Wait > now:
				job.Wait, job.Run = job.Wait+time.Hour, time.Second
			case job.Submit+job.Wait+job.Run > now:
				job.Run += time.Hour
			}
		}
		if got := forecasts(changed); !slices.Equal(got[:last+1], want[:last+1]) || slices.Equal(got, want) {
			t.Errorf("changes after job %d must alter later predictions, and only those", last)
		}
	}
}

func TestSparseLogsAreScored(t *testing.T) {
	for name, jobs := range map[string][]workload.LoggedJob{"no users": randomLog(500, 0), "ten jobs": randomLog(10, 3), "one job": randomLog(1, 1)} {
		if got := Evaluate(jobs).Instances; !(got.Accuracy > 0.3 && got.Accuracy <= 1 && got.Coverage >= 0.85) {
			t.Errorf("%s gave %+v", name, got)
		}
	}
}

func BenchmarkBlue(b *testing.B) {
	for b.Loop() {
		Evaluate(load(b, "SDSC-BLUE-2000-4.2"))
	}
}
