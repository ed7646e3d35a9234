package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/core"
	"github.com/gridbroker/gridbroker/internal/engine"
	"github.com/gridbroker/gridbroker/internal/wire"
	"github.com/gridbroker/gridbroker/units"
)

func (s *server) routeAgents() {
	const leaseFile = "/v1/agent/leases/{tag}/files/{checksum}"
	handle(s, route{pattern: "POST /v1/agent/reports", id: "report", summary: "Say what a site has, and learn what it should have", audience: agents, maxBody: 32 * units.MiB}, s.report)
	register(s, route{pattern: "GET " + leaseFile, id: "download-input", summary: "Fetch an input of a lease", audience: agents}, s.downloadInput)
	register(s, route{pattern: "PUT " + leaseFile, id: "upload-output", summary: "Send an output of a lease", audience: agents, maxBody: largestFile}, s.uploadOutput)
}

// link gives the broker as the caller's site sees it. A request cannot name another site.
func (s *server) link(ctx context.Context) engine.Link {
	return s.Engine.Link(core.SiteID{Name: callerOf(ctx).Name})
}

func (s *server) report(ctx context.Context, request *body[wire.Report]) (wire.Orders, error) {
	if name := callerOf(ctx).Name; s.Agents.Runs(core.SiteID{Name: name}) {
		return wire.Orders{}, refuse(api.CodeConflict, "the broker runs a site named %s itself; give this one another name", name)
	}
	return s.link(ctx).Exchange(ctx, request.Body)
}

// LeaseFilePath names a file of a lease in a route.
type LeaseFilePath struct {
	Tag wire.Tag `path:"tag"`
	FilePath
}

func (s *server) downloadInput(ctx context.Context, request *LeaseFilePath) (*huma.StreamResponse, error) {
	content, err := s.link(ctx).Download(ctx, request.Tag, request.Checksum)
	if err != nil {
		return nil, err
	}
	return streamFile(content), nil
}

type outputUpload struct {
	LeaseFilePath
	Content
}

func (s *server) uploadOutput(ctx context.Context, request *outputUpload) (*struct{}, error) {
	return nil, uploadFault(s.link(ctx).Upload(ctx, request.Tag, request.Checksum, request.reader))
}
