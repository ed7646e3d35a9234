package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/engine"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

func (s *server) routeAgents() {
	const leaseFile = "/v1/agent/leases/{tag}/files/{checksum}"
	handle(s, route{pattern: "POST /v1/agent/reports", id: "report", summary: "Say what a site has, and learn what it should have", audience: agents, maxBody: 32 * units.MiB}, s.report)
	handle(s, route{pattern: "GET /v1/agent/news", id: "await-news", summary: "Wait until a site's orders may have changed", audience: agents}, s.awaitNews)
	register(s, route{pattern: "GET " + leaseFile, id: "download-input", summary: "Fetch an input of a lease", audience: agents}, s.downloadInput)
	handle(s, route{pattern: "GET " + leaseFile + "/received", id: "output-received", summary: "Ask how much of an output has arrived", audience: agents}, s.outputReceived)
	register(s, route{pattern: "PUT " + leaseFile, id: "upload-output", summary: "Send an output of a lease", audience: agents, maxBody: largestFile}, s.uploadOutput)
	s.routeLine("/v1/agent/sessions", "user", agents, func(ctx context.Context, id wire.SessionID) channel.Line { return s.link(ctx).Session(id) })
}

// ForAgent serves one agent that the broker has started itself, and so needs no token.
func ForAgent(link engine.AgentLink) http.Handler {
	s := &server{Options: Options{Log: zerolog.Nop()}, onlyLink: link}
	s.routeAgents()
	return As(api.Caller{Role: api.RoleSite}, &s.router)
}

// link gives the link of the caller's site. The site comes from the token, so a request cannot name another.
func (s *server) link(ctx context.Context) engine.AgentLink {
	if s.onlyLink != nil {
		return s.onlyLink
	}
	return s.Engine.Link(core.SiteID{Name: callerOf(ctx).Name})
}

func (s *server) report(ctx context.Context, request *body[wire.Report]) (wire.Orders, error) {
	if name := callerOf(ctx).Name; s.onlyLink == nil && s.Agents.Runs(core.SiteID{Name: name}) {
		return wire.Orders{}, refuse(api.CodeConflict, "the broker runs a site named %s itself; give this one another name", name)
	}
	return s.link(ctx).Exchange(ctx, request.Body)
}

type newsRequest struct {
	After int64 `query:"after"`
}

func (s *server) awaitNews(ctx context.Context, request *newsRequest) (wire.News, error) {
	latest, err := s.link(ctx).AwaitNews(ctx, request.After)
	return wire.News{Latest: latest}, err
}

// LeaseFilePath names a file of a lease in a route.
type LeaseFilePath struct {
	Tag wire.Tag `path:"tag"`
	FilePath
}

type inputRequest struct {
	LeaseFilePath
	Offset
}

func (s *server) downloadInput(ctx context.Context, request *inputRequest) (*huma.StreamResponse, error) {
	content, err := s.link(ctx).Download(ctx, request.Tag, request.Checksum, units.Bytes(request.From))
	if err != nil {
		return nil, err
	}
	return streamFile(content), nil
}

type outputUpload struct {
	LeaseFilePath
	Offset
	Content
}

func (s *server) uploadOutput(ctx context.Context, request *outputUpload) (*struct{}, error) {
	bucket, err := s.link(ctx).Outputs(ctx, request.Tag)
	if err != nil {
		return nil, err
	}
	return nil, uploadError(bucket.Continue(request.Checksum, units.Bytes(request.From), request.reader))
}

func (s *server) outputReceived(ctx context.Context, request *LeaseFilePath) (api.Received, error) {
	bucket, err := s.link(ctx).Outputs(ctx, request.Tag)
	if err != nil {
		return api.Received{}, err
	}
	return bucket.Received(request.Checksum), nil
}
