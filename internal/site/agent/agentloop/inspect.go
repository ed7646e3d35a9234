package agentloop

import (
	"context"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/internal/spec/workdir"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// inspect answers a question of the broker from what the agent's own host has.
func (s *shell) inspect(ctx context.Context, question wire.Question) agentcore.Event {
	answer := wire.Answer{Question: question}
	var err error
	if answer.Folder, err = s.findFolder(question.Need); err == nil && question.Need.Apptainer {
		err = s.findContainer(ctx, question.Need.Image)
	}
	if err != nil {
		answer.Lack = err.Error()
	}
	return agentcore.Inspected{Answer: answer}
}

func (s *shell) findFolder(need wire.Need) (api.FolderID, error) {
	if need.Workdir.Path == "" {
		return api.FolderID{}, nil
	}
	path, err := workdir.Find(need.Workdir.Path, need.Workdir.Here, s.Site.WorkdirsOf(need.Account))
	if err != nil {
		return api.FolderID{}, err
	}
	return workdir.Identify(path)
}
