package agentloop

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// stopReportTimeout keeps a broker that is away from holding up the agent's stop.
const stopReportTimeout = 2 * time.Second

// reportStop tells the broker to sell no more of the site, rather than let it find out from the silence.
func (s *shell) reportStop() {
	ctx, stop := context.WithTimeout(context.Background(), stopReportTimeout)
	defer stop()
	_, _ = s.Link.Exchange(ctx, wire.Report{Stamp: wire.Stamp{Incarnation: rand.Text()}, Home: s.home, Problem: "its agent has been stopped"})
}

// logBadEnds tells the site's administrator of the leases that went wrong, once the broker has settled them.
func (s *shell) logBadEnds(report wire.Report) {
	for _, lease := range report.Leases {
		if end := lease.End; end != nil && (end.Cause == wire.EndRefused || end.Cause == wire.EndDied || end.Cause == wire.EndSiteFault) {
			s.Log.Warn().Str("lease", string(lease.Tag)).Str("cause", string(end.Cause)).Str("detail", end.Detail).Msg("a lease failed")
		}
	}
}
