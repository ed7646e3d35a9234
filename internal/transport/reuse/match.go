package reuse

import (
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

// kind is what a task shares with the results that may serve it. Its index is zero if any will do.
type kind struct {
	identity, reads string
	index           int
}

// match gives each task of a stage the result that is in its folder, or else one that was made at its index, or else any that may move.
func (p *Plan) match(s *stage) {
	var unmatched []int
	for i := range s.tasks {
		t := &s.tasks[i]
		if t.cause != noCause {
			continue
		}
		if r := p.earlier.InPlace(s.Name, i+1); r != nil && p.mayServe(r, s) && r.Task.Identity == t.identity && r.Reads == t.reads {
			t.result, p.taken[r] = r, true
		} else {
			unmatched = append(unmatched, i)
		}
	}
	if len(unmatched) == 0 {
		return
	}
	spare := p.spareResults(s)
	first := func(k kind) *results.Record {
		for len(spare[k]) > 0 && p.taken[spare[k][0]] {
			spare[k] = spare[k][1:]
		}
		if len(spare[k]) == 0 {
			return nil
		}
		return spare[k][0]
	}
	unmatched = slices.DeleteFunc(unmatched, func(i int) bool {
		t := &s.tasks[i]
		if t.result = first(kind{t.identity, t.reads, i + 1}); t.result != nil {
			p.taken[t.result] = true
		}
		return t.result != nil
	})
	use := newIndexUse(p, s)
	for _, i := range unmatched {
		t := &s.tasks[i]
		switch r := first(kind{t.identity, t.reads, 0}); {
		case r == nil:
		case use.ties(i, r):
			t.cause = indexChanged
		default:
			t.result, p.taken[r] = r, true
		}
	}
}

// mayServe reports whether a result is free for a stage. Two stages may differ only in their resources, so a stage
// keeps its results, unless the application no longer has it.
func (p *Plan) mayServe(r *results.Record, s *stage) bool {
	return r.Task.State == api.TaskDone && !p.taken[r] && (r.Task.Stage == s.Name || p.named[r.Task.Stage] == nil)
}

// spareResults lists the results that are free for a stage, by kind: first those in place, then those that went aside last.
func (p *Plan) spareResults(s *stage) map[kind][]*results.Record {
	free := slices.DeleteFunc(slices.Clone(p.earlier.Records()), func(r *results.Record) bool { return !p.mayServe(r, s) })
	slices.SortStableFunc(free, func(a, b *results.Record) int {
		if a.Aside == 0 || b.Aside == 0 {
			return a.Aside - b.Aside
		}
		return b.Aside - a.Aside
	})
	spare := map[kind][]*results.Record{}
	for _, r := range free {
		for _, index := range []int{0, r.Maker.Index} {
			k := kind{r.Task.Identity, r.Reads, index}
			spare[k] = append(spare[k], r)
		}
	}
	return spare
}
