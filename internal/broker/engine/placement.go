package engine

import (
	"context"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
)

// place gives a submission the best of its placements, and the snapshot that it then has. If it needs none, it keeps the unplaced one.
func (e *Engine) place(ctx context.Context, s *core.Submission, unplaced planning.Snapshot) (planning.Snapshot, error) {
	preview := func(placement core.Placement) (planning.Snapshot, error) {
		s.Placement = placement
		return ask(ctx, e, func(c *core.Core, _ time.Time) (planning.Snapshot, error) { return c.Preview(s), nil })
	}
	placements, err := ask(ctx, e, func(c *core.Core, _ time.Time) ([]core.Placement, error) { return c.Placements(s) })
	if len(placements) == 0 {
		return unplaced, err
	}
	if len(placements) == 1 {
		return preview(placements[0])
	}
	var best core.Placement
	var bestRank []float64
	for _, placement := range placements {
		snapshot, err := preview(placement)
		if err != nil {
			return snapshot, err
		}
		if rank := planning.Rank(snapshot); best == nil || slices.Compare(rank, bestRank) < 0 {
			best, bestRank = placement, rank
		}
	}
	return preview(best)
}
