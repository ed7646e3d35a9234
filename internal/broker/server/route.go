package server

import (
	"cmp"
	"context"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/server/access"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/units"
)

const (
	smallBody = units.MiB
	// largeBody is for a body that may hold an application.
	largeBody = application.MaxSize
)

// route is one operation of the API.
type route struct {
	// pattern is a method and a path.
	pattern  string
	id       string
	summary  string
	audience audience
	// maxBody is smallBody unless it is set.
	maxBody units.Bytes
	// rate says which of an account's rates it counts for.
	rate access.Kind
	// takesTurns marks a route whose documents may be large; see turns.
	takesTurns bool
}

// body is a request or an answer that is only a JSON document.
type body[Document any] struct{ Body Document }

// handle serves a route that answers with a JSON document.
func handle[Request, Answer any](s *server, r route, answer func(context.Context, *Request) (Answer, error)) {
	register(s, r, func(ctx context.Context, request *Request) (*body[Answer], error) {
		document, err := answer(ctx, request)
		return &body[Answer]{document}, err
	})
}

func register[Request, Response any](s *server, r route, respond func(context.Context, *Request) (*Response, error)) {
	s.router.add(r.pattern, func(to huma.API) { registerWith(to, s, r, respond) })
}

func registerWith[Request, Response any](to huma.API, s *server, r route, respond func(context.Context, *Request) (*Response, error)) {
	method, path, _ := strings.Cut(r.pattern, " ")
	r.maxBody = cmp.Or(r.maxBody, smallBody)
	refusal := to.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[api.Error](), true, "")
	operation := huma.Operation{
		OperationID: r.id, Method: method, Path: path, Summary: r.summary,
		Middlewares: huma.Middlewares{s.guard(r)}, MaxBodyBytes: int64(r.maxBody),
		// Paced limits the time of a body instead.
		BodyReadTimeout: -1,
		// The engine checks a body's content. Validating it against the schema too would double the memory for a large body.
		SkipValidateBody: true,
		Responses: map[string]*huma.Response{
			"default": {Description: "A refusal", Content: map[string]*huma.MediaType{"application/json": {Schema: refusal}}},
		},
	}
	for _, role := range r.audience.roles() {
		operation.Security = append(operation.Security, map[string][]string{"token": {string(role)}})
	}
	if r.maxBody == largeBody {
		operation.Middlewares = append(operation.Middlewares, streamBody[Request](s, r))
	}
	huma.Register(to, operation, func(ctx context.Context, request *Request) (*Response, error) {
		putStreamedBody(ctx, request)
		response, err := respond(ctx, request)
		if err != nil {
			return nil, s.refusal(r, err)
		}
		return response, nil
	})
}
