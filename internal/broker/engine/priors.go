package engine

import (
	"context"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/predict"
)

// recall fills in what is known of a submission's programs. For each stage, it gives the jobs behind Priors.Similar.
func (e *Engine) recall(ctx context.Context, s *core.Submission) (behind [][]core.PastJob, err error) {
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
		if priors.Similar, behind[i], err = e.similar(ctx, s, stage); err != nil {
			return nil, err
		}
	}
	return behind, nil
}
