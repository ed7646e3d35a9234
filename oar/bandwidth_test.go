package oar

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// onBuses gives the options nodes n0, n1 and so on, with 4 cores and 3,000 MB/s each.
func onBuses(nodes int, options Options) Options {
	for i := range nodes {
		size := units.Resources{Cores: 4, Memory: 8 * units.GiB, Bandwidth: 3000 * units.MBps, Disk: 100 * units.GiB}
		options.Nodes = append(options.Nodes, Node{Name: fmt.Sprint("n", i), Size: size, Switch: fmt.Sprint(i / 2)})
	}
	return options
}

func hungry(id string, cores int, megabytes units.Bandwidth, threshold units.Slowdown) Job {
	job := counted(id, cores, 100)
	job.PerCore.Bandwidth, job.Threshold = megabytes*units.MBps, threshold
	return job
}

func submitted(t *testing.T, options Options, jobs ...Job) *Manager {
	t.Helper()
	m := mustNew(t, options)
	for _, job := range jobs {
		if err := m.Submit(job); err != nil {
			t.Fatal(err)
		}
	}
	return m
}

func TestPlacingByBandwidth(t *testing.T) {
	strict, lenient := Options{Selector: LessConsume}, Options{Selector: LessConsume, Penalty: true}
	oneSwitch := hungry("b", 2, 2500, 2)
	oneSwitch.Switches = 1
	for _, c := range []struct {
		name    string
		options Options
		jobs    []Job
		want    string
	}{
		{"the baseline packs", onBuses(2, Options{Selector: Consumable}), []Job{hungry("a", 4, 1500, 1)}, "a@n0[4]x2"},
		{"less consume spreads", onBuses(2, strict), []Job{hungry("a", 4, 1500, 2)}, "a@n0+n1[2 2]x1"},
		{"and packs what is not slowed", onBuses(2, strict), []Job{hungry("a", 4, 750, 2)}, "a@n0[4]x1"},
		{"first fit goes up to the threshold", onBuses(2, Options{}), []Job{hungry("a", 4, 1500, 1.5)}, "a@n0+n1[3 1]x1.5"},
		{"an early start beats a low penalty", onBuses(2, strict), []Job{counted("a", 4, 9), hungry("b", 4, 1500, 2)}, "a@n0[4]x1 b@n1[4]x2"},
		{"a job waits for its own threshold", onBuses(1, lenient), []Job{hungry("a", 1, 1800, 0), hungry("b", 1, 1800, 1.1)}, "a@n0[1]x1"},
		{"and for that of another", onBuses(1, lenient), []Job{hungry("a", 1, 1800, 1.1), hungry("b", 1, 1800, 0)}, "a@n0[1]x1"},
		{"a threshold may be met exactly", onBuses(1, lenient), []Job{hungry("a", 1, 1800, 1.2), hungry("b", 1, 1800, 1.2)}, "a@n0[1]x1.2 b@n0[1]x1.2"},
		{"without the switch nobody is slowed by another", onBuses(1, strict), []Job{hungry("a", 1, 1800, 0), hungry("b", 1, 1800, 0)}, "a@n0[1]x1"},
		{"a job without bandwidth goes anywhere", onBuses(1, strict), []Job{hungry("a", 1, 0, 1), hungry("b", 2, 1800, 2), hungry("c", 1, 0, 1)}, "a@n0[1]x1 b@n0[2]x1.2 c@n0[1]x1"},
		{"the quieter switch", onBuses(4, lenient), []Job{hungry("a", 2, 2000, 2), oneSwitch}, "a@n0+n1[1 1]x1 b@n2+n3[1 1]x1"},
		{"backfilling spares the head's bandwidth", onBuses(1, strict), []Job{counted("a", 2, 9), hungry("head", 3, 900, 1), hungry("x", 1, 400, 0), hungry("y", 1, 300, 0)}, "a@n0[2]x1 y@n0[1]x1"},
	} {
		var got []string
		for _, b := range submitted(t, c.options, c.jobs...).Schedule(epoch) {
			got = append(got, fmt.Sprintf("%s%vx%v", summary([]Booking{b}), b.Cores, b.Penalty))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: started %q, want %q", c.name, got, c.want)
		}
	}
}

func TestReqTimeStretchesWalltimesButForTheBaseline(t *testing.T) {
	for selector, want := range map[Selector]time.Duration{LessConsume: 150 * time.Second, Consumable: 100 * time.Second} {
		m := submitted(t, onBuses(1, Options{Selector: selector, ReqTime: true}), hungry("a", 1, 100, 1.5))
		if got := m.Schedule(epoch)[0].Job.Walltime; got != want {
			t.Errorf("%s: %v", selector, got)
		}
	}
}

func TestAWaitForBandwidthSaysSo(t *testing.T) {
	for _, policy := range []Policy{FCFS, EASY, Conservative, MPFS, Gang} {
		m := mustNew(t, onBuses(1, Options{Policy: policy, Rows: 1}))
		if err := m.Adopt(Booking{Job: hungry("a", 1, 2000, 1), Start: epoch, Nodes: []string{"n0"}, Cores: []int{1}}); err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(m.Submit(hungry("b", 1, 2000, 2)), m.Submit(hungry("c", 4, 1, 2))); err != nil {
			t.Fatal(err)
		}
		m.Schedule(epoch)
		waits := m.Waiting(epoch)
		for _, wait := range waits {
			if strings.HasSuffix(wait.Reason, "not enough memory bandwidth") != (wait.Job.ID == "b") {
				t.Errorf("%s, job %s: %s", policy, wait.Job.ID, wait.Reason)
			}
		}
		if len(waits) != 2 {
			t.Errorf("%s: %d jobs wait", policy, len(waits))
		}
	}
}

func TestARefusalNamesTheLargestShapeThatFits(t *testing.T) {
	perNode := func(nodes int, each units.Resources) Job {
		return Job{Nodes: nodes, PerNode: each, Threshold: 1, Walltime: time.Hour}
	}
	perCore := func(cores, switches int, each units.Resources) Job {
		return Job{Cores: cores, Switches: switches, PerCore: each, Walltime: time.Hour}
	}
	m := mustNew(t, onBuses(8, Options{Selector: LessConsume}))
	for want, job := range map[string]Job{
		"at a threshold of 1.2; the most that fits is 16 cores with 1.44 GB/s of memory bandwidth each": hungry("a", 32, 1440, 1.2),
		"is 2 cores with 3 GB/s of memory bandwidth each":                                               hungry("a", 2, 4000, 1),
		"is 32 cores":                                                  counted("a", 33, 1),
		"is 8 cores under one switch":                                  perCore(9, 1, units.Resources{}),
		"is 16 cores with 3 GiB of memory each":                        perCore(20, 0, units.Resources{Memory: 3 * units.GiB}),
		"is 2 cores on each of 8 nodes":                                perNode(9, units.Resources{Cores: 2}),
		"is 1 core and 100 GiB of disk on one node":                    perNode(1, units.Resources{Cores: 1, Disk: 200 * units.GiB}),
		"is 3 cores and 3 GB/s of memory bandwidth on each of 2 nodes": perNode(2, units.Resources{Cores: 4, Bandwidth: 4000 * units.MBps}),
		"there are no such nodes":                                      {Cores: 1, Labels: []string{"gpu"}, Walltime: time.Hour},
	} {
		if err := m.Submit(job); !errors.Is(err, ErrNeverFits) || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v\nwant it to end in %q", err, want)
		}
	}
	for _, job := range []Job{hungry("a", 1, 1, 0.9), hungry("a", 1, -1, 1), perCore(2, 0, units.Resources{Cores: 2})} {
		if err := m.Submit(job); err == nil || errors.Is(err, ErrNeverFits) {
			t.Errorf("%+v: %v", job, err)
		}
	}
}

func TestLessConsumeFindsTheLeastPenaltyOfAllPlacements(t *testing.T) {
	for seed := range uint64(seeds) {
		r := newTrial(t, seed, FCFS)
		m := mustNew(t, onBuses(3, Options{Selector: LessConsume, Penalty: true}))
		var load [3]int
		for node := range load {
			load[node] = r.random.IntN(4000)
			if err := m.Adopt(Booking{Job: hungry(fmt.Sprint(node), 1, units.Bandwidth(load[node]), 0), Nodes: []string{fmt.Sprint("n", node)}, Cores: []int{1}}); err != nil {
				t.Fatal(err)
			}
		}
		cores, each := 1+r.random.IntN(9), 1+r.random.IntN(2000)
		var peaks []int
		for placement := range 64 {
			if on := [3]int{placement % 4, placement / 4 % 4, placement / 16}; on[0]+on[1]+on[2] == cores {
				peak := 3000
				for node, taken := range on {
					peak = max(peak, min(taken, 1)*(load[node]+taken*each))
				}
				peaks = append(peaks, peak)
			}
		}
		r.require(m.Submit(hungry("new", cores, units.Bandwidth(each), 0)) == nil, "refused")
		got := m.Schedule(epoch)[0].Penalty
		r.require(got == units.Slowdown(slices.Min(peaks))/3000, "a penalty of %v, where %d MB/s would do", got, slices.Min(peaks))
	}
}

func BenchmarkPlanningByNode(b *testing.B) {
	for _, policy := range []Policy{EASY, Conservative} {
		b.Run(string(policy), func(b *testing.B) {
			m, err := New(onBuses(12, Options{Policy: policy, Selector: LessConsume, Penalty: true}))
			if err != nil {
				b.Fatal(err)
			}
			const jobsInside = 30
			var running []Booking
			now, inside := epoch, 0
			for i := 0; b.Loop(); i++ {
				job := hungry(fmt.Sprint(i), 1+i*7%12, units.Bandwidth(i*311%1900), 1.2)
				job.Walltime = time.Duration(60+i*97%900) * time.Second
				if err := m.Submit(job); err != nil {
					b.Fatal(err)
				}
				inside++
				if inside > jobsInside {
					if running[0].halfway().After(now) {
						now = running[0].halfway()
					}
					m.End(running[0].Job.ID)
					running, inside = running[1:], inside-1
				}
				running = append(running, m.Schedule(now)...)
				slices.SortFunc(running, func(a, b Booking) int { return a.halfway().Compare(b.halfway()) })
			}
		})
	}
}

func (b Booking) halfway() time.Time { return b.Start.Add(b.Job.Walltime / 2) }
