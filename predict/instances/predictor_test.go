package instances

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

func hour(n int) time.Time { return time.Unix(int64(n)*3600, 0) }

func TestNoHistoryIsUnknown(t *testing.T) {
	p := New()
	p.Learn(Job{User: "a", Request: time.Hour}, Outcome{Runtime: time.Minute})
	p.Learn(Job{User: "a"}, Outcome{Runtime: time.Minute})
	p.Learn(Job{User: "b"}, Outcome{})
	for _, job := range []Job{{}, {User: "b"}, {User: "b", Request: 2 * time.Hour}, {User: "b", Program: "x"}} {
		if got, known := p.Predict(job); known {
			t.Errorf("%+v gave %+v", job, got)
		}
	}
	if got, _ := p.Predict(Job{User: "a"}); got.Typical != time.Minute {
		t.Errorf("a job with no times gave %+v", got)
	}
}

func TestOtherUsersVoteButAreNotNamed(t *testing.T) {
	p := New()
	p.Learn(Job{User: "a", Request: time.Hour}, Outcome{Runtime: time.Minute, ID: 1})
	job := Job{User: "b", Request: time.Hour}
	if got, _ := p.Predict(job); got.Typical != time.Minute || len(p.Neighbours(job)) > 0 {
		t.Errorf("got %+v from %+v", got, p.Neighbours(job))
	}
	p.Learn(job, Outcome{Runtime: time.Second, ID: 2})
	if got := p.Neighbours(job); len(got) != 1 || got[0].ID != 2 || got[0].Weight < 0.5 {
		t.Errorf("got %+v", got)
	}
}

func TestKilledJobNeededMore(t *testing.T) {
	p := New()
	p.Learn(Job{}, Outcome{Runtime: time.Minute, Killed: true})
	if got, _ := p.Predict(Job{}); got.Typical <= time.Minute {
		t.Errorf("got %v", got.Typical)
	}
}

func TestEachFeatureTellsJobsApart(t *testing.T) {
	for _, long := range []Job{{Program: "p"}, {Queue: "q"}, {Cluster: "c"}, {Parameters: []string{"n=9"}}, {InputSize: units.GiB}, {Cores: 8}} {
		p, random := New(), rand.New(rand.NewPCG(1, 1))
		jobs, runtimes, right := []Job{{}, long}, []time.Duration{time.Minute, 30 * time.Minute}, 0
		for i := range 400 {
			kind := random.IntN(2)
			job := jobs[kind]
			job.Submit = hour(i)
			if got, _ := p.Predict(job); i >= 300 && got.Typical == runtimes[kind] {
				right++
			}
			p.Learn(job, Outcome{Runtime: runtimes[kind]})
		}
		if right < 98 {
			t.Errorf("%+v was told from a blank job %d times in 100", long, right)
		}
	}
}

func TestBoundHoldsNineInTen(t *testing.T) {
	for _, tickets := range []bool{true, false} {
		p, random, held := New(), rand.New(rand.NewPCG(2, 2)), 0
		for i := range 3000 {
			job := Job{User: strconv.Itoa(random.IntN(20)), Submit: hour(i)}
			outcome := Outcome{Runtime: time.Duration(math.Exp(random.NormFloat64()) * float64(time.Minute))}
			got, known := p.Predict(job)
			if tickets {
				got, known = p.Submit(job)
				outcome.Ticket = got.Ticket
			}
			if known && (got.Quantile(0) <= 0 || got.Quantile(0.3) > got.Quantile(0.7) || got.Quantile(0.7) > got.Upper || got.Quantile(0.9) > got.Quantile(1)) {
				t.Fatalf("the quantiles of %+v are out of order", got)
			}
			if outcome.Runtime <= got.Upper {
				held++
			}
			p.Learn(job, outcome)
		}
		if held < 2640 || held > 2760 {
			t.Errorf("with tickets %v, the bound held %d of 3000", tickets, held)
		}
	}
}

func BenchmarkPredict(b *testing.B) {
	for _, perUser := range []int{0, 500, 1} {
		for _, size := range []int{10_000, 1_000_000} {
			users := 10
			if perUser > 0 {
				users = size / perUser
			}
			b.Run(fmt.Sprintf("instances=%d/users=%d", size, users), func(b *testing.B) {
				p, random := New(), rand.New(rand.NewPCG(3, 3))
				draw := func(i int) Job {
					return Job{User: strconv.Itoa(i % users), Cores: 1 << random.IntN(4), Request: time.Hour << random.IntN(4), Submit: hour(i)}
				}
				for i := range size {
					// Learning each would take a minute, and keep no more.
					x := p.describe(draw(i))
					x.runtime, x.end = time.Duration(1+random.IntN(3600))*time.Second, x.submit
					p.keep(x, p.registerUser(x.user))
				}
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				for b.Loop() {
					p.Predict(draw(size + random.IntN(users)))
				}
				b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB")
			})
		}
	}
}
