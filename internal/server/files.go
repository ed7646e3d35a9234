package server

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/core"
	"github.com/gridbroker/gridbroker/internal/files"
)

func (s *server) routeFiles() {
	handle(s, route{pattern: "POST /files/missing", id: "find-missing-files", summary: "Ask which inputs must still be sent"}, s.missingFiles)
	register(s, route{pattern: "PUT /files/{checksum}", id: "upload-input", summary: "Send an input"}, s.uploadInput)
	register(s, route{pattern: "GET /applications/{id}/files/{checksum}", id: "download-output", summary: "Fetch a file that a task left"}, s.downloadOutput)
}

func (s *server) missingFiles(_ context.Context, request *body[api.Checksums]) (api.Checksums, error) {
	shelf, missing := s.Engine.Files.Inputs(string(core.Owner)), []string{}
	for _, checksum := range request.Body.Checksums {
		if _, there := shelf.Size(checksum); !there {
			missing = append(missing, checksum)
		}
	}
	return api.Checksums{Checksums: missing}, nil
}

// FilePath names a file in a route.
type FilePath struct {
	Checksum string `path:"checksum" pattern:"^[0-9a-f]{64}$" doc:"The SHA-256 of the content"`
}

// upload is a request whose body is streamed, not gathered in memory.
type upload struct {
	FilePath
	content io.Reader
}

func (u *upload) Resolve(ctx huma.Context) []error {
	u.content = ctx.BodyReader()
	return nil
}

func (s *server) uploadInput(_ context.Context, request *upload) (*struct{}, error) {
	err := s.Engine.Files.Inputs(string(core.Owner)).Put(request.Checksum, request.content)
	if errors.Is(err, files.ErrMismatch) {
		err = refuse(api.CodeInvalid, "%v", err)
	}
	return nil, err
}

type outputRequest struct {
	ApplicationPath
	FilePath
}

func (s *server) downloadOutput(ctx context.Context, request *outputRequest) (*huma.StreamResponse, error) {
	app, err := s.find(ctx, request.ApplicationPath)
	if err != nil {
		return nil, err
	}
	shelf := s.Engine.Files.Outputs(app.ID.String())
	file, err := shelf.Open(request.Checksum)
	if errors.Is(err, fs.ErrNotExist) {
		err = refuse(api.CodeNotFound, "application %s has no file %s", app.ID, request.Checksum)
	}
	if err != nil {
		return nil, err
	}
	size, _ := shelf.Size(request.Checksum)
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		defer file.Close()
		ctx.SetHeader("Content-Type", "application/octet-stream")
		// With the length known, a client can tell a cut from the end.
		ctx.SetHeader("Content-Length", strconv.FormatInt(int64(size), 10))
		_, _ = io.Copy(ctx.BodyWriter(), file)
	}}, nil
}
