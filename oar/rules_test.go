package oar

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

func counted(id string, cores, seconds int) Job {
	return Job{ID: id, Cores: cores, Walltime: time.Duration(seconds) * time.Second}
}

func mustNew(t testing.TB, options Options) *Manager {
	t.Helper()
	m, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// twoNodes has nodes n0 and n1, with 2 cores each.
func twoNodes(t *testing.T, options Options, jobs ...Job) *Manager {
	t.Helper()
	size := units.Resources{Cores: 2}
	options.Nodes = []Node{{Name: "n0", Size: size}, {Name: "n1", Size: size}}
	m := mustNew(t, options)
	submit(t, m, jobs...)
	return m
}

func submit(t *testing.T, m *Manager, jobs ...Job) {
	t.Helper()
	for _, job := range jobs {
		if err := m.Submit(job); err != nil {
			t.Fatal(err)
		}
	}
}

// expect compares the signals and then the starts of a pass.
func expect(t *testing.T, m *Manager, second int, want string) {
	t.Helper()
	starts, got := summary(m.Schedule(at(second))), ""
	for _, signal := range m.Signals() {
		got += fmt.Sprint(signal.Kind, ":", signal.Job, " ")
	}
	got = strings.TrimSpace(got + starts)
	if got != want {
		t.Fatalf("at %d s: %q, want %q", second, got, want)
	}
}

func TestPoliciesDiffer(t *testing.T) {
	for _, c := range []struct {
		options Options
		want    string
	}{
		{Options{Policy: FCFS}, "a@n0"},
		{Options{Policy: EASY}, "a@n0 long@n1"},
		{Options{Policy: EASY, Order: ShortestFirst}, "a@n0 short@n1"},
		{Options{Policy: MPFS}, "wide@n0+n1"},
	} {
		expect(t, twoNodes(t, c.options, counted("a", 2, 10), counted("wide", 4, 9), counted("long", 2, 10), counted("short", 2, 5)), 0, c.want)
	}
}

func TestGangTakesTurnsAndFillsTheRunningRow(t *testing.T) {
	m := twoNodes(t, Options{Policy: Gang, Quantum: 10 * time.Second, Rows: 2},
		counted("a", 2, 1), counted("b", 2, 1), counted("c", 2, 1), counted("third row", 4, 1))
	expect(t, m, 0, "a@n0 b@n1")
	expect(t, m, 10, "stop:a c@n0")
	expect(t, m, 20, "stop:c continue:a")
	m.End("third row")
	m.End("a")
	expect(t, m, 21, "continue:c")
	if wake := m.Wake(); !wake.IsZero() {
		t.Errorf("every job runs, but it wakes at %v", wake)
	}
}

func TestAMoldableJobTakesTheShapeThatEndsFirst(t *testing.T) {
	for narrow, want := range map[time.Duration]string{14 * time.Second: "a@n0 m@n1", 16 * time.Second: "a@n0"} {
		moldable := counted("m", 4, 5)
		moldable.Alternatives = []Shape{{Cores: 2, Walltime: narrow}, {Cores: 99, Walltime: time.Second}}
		expect(t, twoNodes(t, Options{}, counted("a", 2, 10), moldable), 0, want)
	}
}

func TestAHigherQueueGoesFirst(t *testing.T) {
	urgent := Job{ID: "urgent", Cores: 4, Walltime: time.Second, Queue: "high"}
	for _, policy := range []Policy{FCFS, EASY, Conservative, MPFS, Gang} {
		expect(t, twoNodes(t, Options{Policy: policy, Queues: map[string]int{"high": 1}}, counted("a", 4, 9), urgent), 0, "urgent@n0+n1")
	}
}

func TestBestEffortIsPreemptedOnlyForLackOfRoom(t *testing.T) {
	m := twoNodes(t, Options{}, Job{ID: "spare", Cores: 2, Walltime: time.Hour, BestEffort: true})
	expect(t, m, 0, "spare@n0")
	submit(t, m, newJob("a", 1, 2, 9))
	expect(t, m, 1, "a@n1")
	submit(t, m, counted("b", 1, 9))
	expect(t, m, 2, "preempt:spare b@n0")
}

func TestAReservationPreemptsAnOverdueJob(t *testing.T) {
	m := twoNodes(t, Options{}, counted("a", 4, 10))
	expect(t, m, 0, "a@n0+n1")
	if _, err := m.Reserve(epoch, counted("r", 1, 5), at(9)); !errors.Is(err, ErrNoRoom) {
		t.Fatal(err)
	}
	if _, err := m.Reserve(epoch, counted("r", 1, 5), at(12)); err != nil {
		t.Fatal(err)
	}
	expect(t, m, 12, "preempt:a r@n0")
}

func TestAJobThatNeedsAnAbsentNodeHoldsUpNobody(t *testing.T) {
	for _, policy := range []Policy{FCFS, EASY, Conservative, Gang} {
		m := twoNodes(t, Options{Policy: policy, Rows: 1}, counted("a", 1, 9), counted("wide", 4, 9), counted("b", 1, 99))
		expect(t, m, 0, "a@n0")
		if err := m.Leave("n0"); err != nil {
			t.Fatal(err)
		}
		expect(t, m, 1, "preempt:a b@n1")
		m.End("b")
		if err := m.Return("n0"); err != nil {
			t.Fatal(err)
		}
		expect(t, m, 2, "wide@n0+n1")
	}
}

func TestWhatMakesNoSenseIsRefused(t *testing.T) {
	gang, easy := twoNodes(t, Options{Policy: Gang}), twoNodes(t, Options{})
	_, reserved := gang.Reserve(epoch, counted("a", 1, 1), at(5))
	_, past := easy.Reserve(epoch, counted("a", 1, 1), at(-5))
	_, order := New(Options{Policy: FCFS, Order: ShortestFirst})
	for want, err := range map[string]error{
		"no reservations": reserved,
		"past":            past,
		"backfilling":     order,
		"no best-effort":  gang.Submit(Job{ID: "a", Cores: 1, Walltime: 1, BestEffort: true}),
		"the queue":       easy.Submit(Job{ID: "a", Cores: 1, Walltime: 1, Queue: "x"}),
		"not both":        easy.Submit(Job{ID: "a", Cores: 1, Nodes: 1, Walltime: 1}),
		"divide evenly":   easy.Submit(Job{ID: "a", Cores: 3, Switches: 2, Walltime: 1}),
		"labelled gpu":    easy.Submit(Job{ID: "a", Cores: 1, Walltime: 1, Labels: []string{"gpu"}}),
		"no node":         easy.Leave("n9"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
