package oar

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// The planner saves time by passing over roomier slices, and over jobs like one that did not fit.
func TestShortcutsOfFittingChangeNoPlacement(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var nodes []Node
	for i := range 4 {
		nodes = append(nodes, Node{Name: fmt.Sprint(i), Size: units.Resources{Cores: 4, Memory: 6, Bandwidth: 6 * units.MBps}, Labels: []string{fmt.Sprint(i % 2)}})
	}
	c, err := newCluster(Options{Nodes: nodes})
	if err != nil {
		t.Fatal(err)
	}
	anyJob := func() *entry {
		part := units.Resources{Cores: 1 + random.IntN(2), Memory: units.Bytes(3 * random.IntN(2)), Bandwidth: units.Bandwidth(4*random.IntN(2)) * units.MBps}
		return &entry{requests: []request{{
			Shape:  Shape{Nodes: 1 + random.IntN(2), PerNode: part, Walltime: time.Duration(1+random.IntN(9)) * time.Minute},
			labels: []string{"0"}[:random.IntN(2)], threshold: units.Slowdown(random.IntN(2)), tolerance: units.Slowdown(random.IntN(2)),
		}}}
	}
	g := newGantt(c, 0, true)
	var booked []placement
	for step := range 2000 {
		plain := g.clone()
		for i := range plain.slices {
			plain.slices[i].roomier = false
		}
		job := anyJob()
		got, want := g.fitEarliest(job), plain.fitEarliest(job)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("step %d: placed at %+v, but at %+v when every slice is read", step, got, want)
		}
		for range 20 {
			if other := anyJob(); other.needsAllOf(job) && g.fitEarliest(other).start < got.start {
				t.Fatalf("step %d: %+v fits sooner than %+v", step, other.requests, job.requests)
			}
		}
		g.book(got)
		booked = append(booked, got)
		if len(booked) > 20 {
			i := random.IntN(len(booked))
			g.release(booked[i])
			booked = slices.Delete(booked, i, i+1)
		}
	}
}
