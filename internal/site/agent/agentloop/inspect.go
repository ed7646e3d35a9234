package agentloop

import (
	"context"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/internal/spec/workdir"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// inspect answers a question of the broker from what the agent's own host has.
func (s *shell) inspect(ctx context.Context, question wire.Question) agentcore.Event {
	answer := wire.Answer{Question: question}
	if err := s.findNeed(ctx, question.Need); err != nil {
		answer.Lack = err.Error()
	}
	return agentcore.Inspected{Answer: answer}
}

func (s *shell) findNeed(ctx context.Context, need wire.Need) error {
	if wanted := need.Workdir; wanted.Path != "" {
		if _, err := workdir.Find(wanted.Path, wanted.Here, s.Site.WorkdirsOf(need.Account)); err != nil {
			return err
		}
	}
	if need.Apptainer {
		return s.findContainer(ctx, need.Image)
	}
	return nil
}
