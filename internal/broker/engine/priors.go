package engine

import (
	"context"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/predict"
)

// loadEvidence fills in a submission's Past and Priors from the store.
// For each stage, it returns the past jobs that Priors.Similar is based on.
func (e *Engine) loadEvidence(ctx context.Context, s *core.Submission) (behind [][]core.PastJob, err error) {
	stages := s.AllStages()
	s.Past, s.Priors, behind = map[core.Program]*predict.History{}, make([]predict.Priors, len(stages)), make([][]core.PastJob, len(stages))
	for i, stage := range stages {
		program, priors := s.Programs[i], &s.Priors[i]
		if s.Past[program], err = e.Store.History(ctx, program); err != nil {
			return nil, err
		}
		if priors.Profile, err = e.profile(ctx, program, stage.Sweep); err != nil {
			return nil, err
		}
		if s.Past[program].Len() > 0 {
			continue
		}
		if priors.Earlier, err = e.Store.LatestHistory(ctx, core.LineageOf(s.Account, &stage.Stage)); err != nil {
			return nil, err
		}
		if priors.Similar, behind[i], err = e.predictFromSimilar(ctx, s, stage); err != nil {
			return nil, err
		}
	}
	return behind, nil
}
