package agentloop

import (
	"context"
	"fmt"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
)

// perform carries out an action. It gives no event for one that has nothing to tell.
func (s *shell) perform(ctx context.Context, action agentcore.Action) (agentcore.Event, error) {
	switch action := action.(type) {
	case agentcore.Create:
		return nil, s.folders.create(ctx, action.Tag, action.Contract)
	case agentcore.MarkAttempted:
		return nil, s.folders.of(action.Tag).MarkAttempted()
	case agentcore.Feed:
		return nil, s.folders.of(action.Tag).Feed(action.Feed)
	case agentcore.ReadJournal:
		return s.folders.of(action.Tag).read(action)
	case agentcore.Revoke:
		return s.folders.of(action.Tag).revoke()
	case agentcore.SetEnd:
		return nil, s.folders.of(action.Tag).SetEnd(action.End)
	case agentcore.Remove:
		return nil, s.folders.remove(action.Tag)
	case agentcore.Probe:
		return nil, s.folders.spool.Probe()
	case agentcore.Inspect:
		return s.inspect(ctx, action.Question), nil
	case agentcore.Describe:
		return s.describe(ctx)
	case agentcore.Submit:
		return nil, s.submit(ctx, action.Job)
	case agentcore.SubmitArray:
		return s.submitArray(ctx, action.Jobs), nil
	case agentcore.List:
		return s.list(ctx, action.Jobs)
	case agentcore.Cancel:
		return nil, s.cancel(ctx, action.Job)
	case agentcore.Exchange:
		return s.exchange(ctx, action.Report)
	case agentcore.AwaitNews:
		return s.awaitNews(ctx, action.After)
	case agentcore.Fetch:
		return nil, s.fetch(action)
	case agentcore.Upload:
		return nil, s.upload(action)
	}
	return nil, fmt.Errorf("unknown action %T", action)
}
