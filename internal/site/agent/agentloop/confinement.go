package agentloop

import (
	"context"
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/internal/site/worker"
)

// findConfinement tries whether this host can confine tasks, if the site has any to confine.
func (o Options) findConfinement(ctx context.Context, spool string) agentcore.Confinement {
	c := agentcore.Confinement{Trusted: o.Trusted}
	if !c.Needed(o.Site) {
		return c
	}
	for _, path := range append([]string{spool}, o.Secrets...) {
		if absolute, err := filepath.Abs(path); err == nil && path != "" {
			c.Hidden = append(c.Hidden, absolute)
		}
	}
	if err := worker.TryConfinement(ctx, o.Executable); err != nil {
		c.Lack = err.Error()
		o.Log.Warn().Err(err).Strs("account", c.SoleAccount(o.Site)).Msg("the site cannot confine tasks, so it serves one account only")
	}
	return c
}
