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

var epoch = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return epoch.Add(time.Duration(seconds) * time.Second) }

func newJob(id string, nodes, cores, seconds int) Job {
	return Job{ID: id, Nodes: nodes, PerNode: units.Resources{Cores: cores}, Walltime: time.Duration(seconds) * time.Second}
}

func withMemory(job Job, memory units.Bytes) Job {
	job.PerNode.Memory = memory
	return job
}

// newManager has nodes n0, n1 and so on, with 4 cores and 8 GiB each.
func newManager(t testing.TB, nodes int, jobs ...Job) *Manager {
	t.Helper()
	var options Options
	for i := range nodes {
		options.Nodes = append(options.Nodes, Node{Name: fmt.Sprint("n", i), Size: units.Resources{Cores: 4, Memory: 8 * units.GiB}})
	}
	m, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	for _, job := range jobs {
		if err := m.Submit(job); err != nil {
			t.Fatal(err)
		}
	}
	return m
}

func summary(bookings []Booking) string {
	var describe []string
	for _, b := range bookings {
		describe = append(describe, b.Job.ID+"@"+strings.Join(b.Nodes, "+"))
	}
	return strings.Join(describe, " ")
}

func TestSchedule(t *testing.T) {
	for _, c := range []struct {
		name  string
		nodes int
		jobs  []Job
		want  string
	}{
		{"first fit", 2, []Job{newJob("a", 1, 3, 9), newJob("b", 1, 2, 9), newJob("c", 1, 1, 9)}, "a@n0 b@n1 c@n0"},
		{"several nodes", 3, []Job{newJob("a", 1, 3, 9), newJob("b", 2, 2, 9)}, "a@n0 b@n1+n2"},
		{"memory counts", 2, []Job{withMemory(newJob("a", 1, 1, 9), 6*units.GiB), withMemory(newJob("b", 1, 1, 9), 6*units.GiB)}, "a@n0 b@n1"},
		{"backfill ends at the shadow time", 1, []Job{newJob("a", 1, 2, 10), newJob("head", 1, 4, 9), newJob("long", 1, 2, 11), newJob("short", 1, 2, 10)}, "a@n0 short@n0"},
		{"backfill on spare cores", 1, []Job{newJob("a", 1, 2, 10), newJob("head", 1, 3, 9), newJob("x", 1, 1, 99), newJob("y", 1, 1, 99)}, "a@n0 x@n0"},
		{"only the head is protected", 1, []Job{newJob("a", 1, 3, 10), newJob("head", 1, 2, 9), newJob("second", 1, 4, 9), newJob("x", 1, 1, 99)}, "a@n0 x@n0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := summary(newManager(t, c.nodes, c.jobs...).Schedule(epoch)); got != c.want {
				t.Errorf("started %q, want %q", got, c.want)
			}
		})
	}
}

func TestAJobPastItsWalltimeKeepsItsCoresUntilEnded(t *testing.T) {
	m := newManager(t, 1, newJob("a", 1, 4, 10), newJob("b", 1, 4, 10))
	m.Schedule(epoch)
	for _, second := range []int{10, 11, 500, 3} {
		if got := summary(m.Schedule(at(second))); got != "" {
			t.Fatalf("at %d s started %q", second, got)
		}
	}
	m.End("a")
	if got := summary(m.Schedule(at(500))); got != "b@n0" {
		t.Errorf("started %q", got)
	}
}

func TestAdoptedJobsKeepTheirPlaceEvenWhenOverfull(t *testing.T) {
	m := newManager(t, 2, newJob("new", 2, 1, 10))
	for _, id := range []string{"a", "b"} {
		if err := m.Adopt(Booking{Job: newJob(id, 1, 4, 60), Start: at(-20), Nodes: []string{"n1"}}); err != nil {
			t.Fatal(err)
		}
	}
	if start := m.Waiting(epoch)[0].Start; !start.Equal(at(40)) {
		t.Errorf("expected to start at %v", start)
	}
	for _, step := range [][2]string{{"a", ""}, {"b", "new@n0+n1"}} {
		m.End(step[0])
		if got := summary(m.Schedule(epoch)); got != step[1] {
			t.Errorf("after %s started %q, want %q", step[0], got, step[1])
		}
	}
}

func TestWaiting(t *testing.T) {
	m := newManager(t, 1, newJob("a", 1, 2, 10), newJob("b", 1, 4, 20), newJob("gone", 1, 4, 5), newJob("c", 1, 1, 30), newJob("d", 1, 4, 5))
	m.Schedule(epoch)
	m.End("gone")
	var got []string
	for _, wait := range m.Waiting(at(1)) {
		got = append(got, fmt.Sprint(wait.Job.ID, " ", wait.Start.Sub(epoch), ": ", wait.Reason))
	}
	want := []string{
		"b 10s: it is first in the queue, and waits for 4 cores on one node",
		"c 30s: it leaves room for 1 job ahead of it in the queue",
		"d 1m0s: it waits for 4 cores on one node, behind 2 jobs",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestRefusals(t *testing.T) {
	m := newManager(t, 2, newJob("taken", 1, 1, 1))
	for _, job := range []Job{newJob("a", 3, 1, 1), newJob("a", 1, 5, 1), withMemory(newJob("a", 1, 1, 1), 9*units.GiB)} {
		if err := m.Submit(job); !errors.Is(err, ErrNeverFits) {
			t.Errorf("%+v: %v", job, err)
		}
	}
	for _, job := range []Job{newJob("taken", 1, 1, 1), newJob("a", 0, 1, 1), newJob("a", 1, 0, 1), newJob("a", 1, 1, 0)} {
		if m.Submit(job) == nil {
			t.Errorf("%+v was accepted", job)
		}
	}
	for _, nodes := range [][]string{{"n7"}, {"n0", "n0"}, nil} {
		if m.Adopt(Booking{Job: newJob("a", 1, 1, 1), Nodes: nodes}) == nil {
			t.Errorf("a job on %q was adopted", nodes)
		}
	}
	node := Node{Name: "n", Size: units.Resources{Cores: 1}}
	for _, options := range []Options{{}, {Nodes: []Node{node, node}}, {Nodes: []Node{{Name: "n"}}}, {Nodes: []Node{node}, Policy: "x"}, {Nodes: []Node{node}, Selector: "x"}} {
		if _, err := New(options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}
