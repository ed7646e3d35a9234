package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/broker/server/access"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
	"github.com/gridbroker/gridbroker/internal/transport/partial"
	"github.com/gridbroker/gridbroker/units"
)

// largestFile is the limit on one upload. It equals the limit on an application's inputs, and on a task's outputs.
const largestFile = 64 * units.GiB

func (s *server) routeFiles() {
	handle(s, route{pattern: "POST /v1/files/missing", id: "find-missing-files", summary: "Ask which inputs must still be sent", audience: users}, s.missingFiles)
	handle(s, route{pattern: "POST /v1/files/reuse", id: "reuse-outputs", summary: "Have an application's outputs count as uploaded, and learn which are missing", audience: users}, s.reuseOutputs)
	register(s, route{pattern: "PUT /v1/files/{checksum}", id: "upload-input", summary: "Send an input", audience: users, maxBody: largestFile, rate: access.Frequent}, s.uploadInput)
	handle(s, route{pattern: "GET /v1/files/{checksum}/received", id: "input-received", summary: "Ask how much of an input has arrived", audience: users, rate: access.Frequent},
		func(ctx context.Context, file *FilePath) (api.Received, error) {
			return s.inputs(ctx).Received(file.Checksum), nil
		})
	handle(s, route{pattern: "POST /v1/clean", id: "clean", summary: "Remove the files of applications that have ended", audience: users}, s.clean)
	register(s, route{pattern: "GET /v1/applications/{id}/files/{checksum}", id: "download-output", summary: "Fetch a file that a task left", audience: users, rate: access.Frequent}, s.downloadOutput)
}

func (s *server) inputs(ctx context.Context) files.Bucket {
	return s.Engine.Files.Inputs(string(accountOf(ctx)))
}

func (s *server) missingFiles(ctx context.Context, request *body[api.Checksums]) (api.Checksums, error) {
	bucket, missing := s.inputs(ctx), []string{}
	until := time.Now().Add(files.CheckTime)
	for _, sum := range request.Body.Checksums {
		if _, err := bucket.Check(sum, until); err != nil {
			missing = append(missing, sum)
		}
	}
	return api.Checksums{Checksums: missing}, nil
}

// FilePath names a file in a route.
type FilePath struct {
	Checksum string `path:"checksum" pattern:"^[0-9a-f]{64}$" doc:"The SHA-256 of the content"`
}

// Offset picks the rest of a file.
type Offset struct {
	From int64 `query:"from" minimum:"0" doc:"How many bytes of the file have arrived already"`
}

// Content is the body of a request that is streamed, not gathered in memory.
type Content struct{ reader io.Reader }

// Resolve is called by huma before the handler.
func (c *Content) Resolve(ctx huma.Context) []error {
	c.reader = http.MaxBytesReader(nil, io.NopCloser(ctx.BodyReader()), int64(largestFile))
	return nil
}

type inputUpload struct {
	FilePath
	Offset
	Content
}

func (s *server) uploadInput(ctx context.Context, request *inputUpload) (*struct{}, error) {
	return nil, uploadError(s.Engine.Upload(ctx, accountOf(ctx), request.Checksum, units.Bytes(request.From), request.reader))
}

// uploadError turns an upload's failure into an api.Error if the sender caused it.
func uploadError(err error) error {
	if exceeded, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(units.Bytes(exceeded.Limit))
	}
	if errors.Is(err, partial.ErrGap) {
		return refuse(api.CodeUnavailable, "%v", err)
	}
	if errors.Is(err, files.ErrMismatch) || errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, io.ErrUnexpectedEOF) {
		return refuse(api.CodeInvalid, "%v", err)
	}
	return err
}

type outputRequest struct {
	ApplicationPath
	FilePath
	Offset
}

func (s *server) downloadOutput(ctx context.Context, request *outputRequest) (*huma.StreamResponse, error) {
	app, err := s.find(ctx, request.ApplicationPath)
	if err != nil {
		return nil, err
	}
	file, err := s.Engine.Output(app, request.Checksum)
	if err != nil {
		return nil, err
	}
	if err := file.StartAt(units.Bytes(request.From)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return streamFile(file), nil
}

func streamFile(content io.ReadCloser) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		defer content.Close()
		ctx.SetHeader("Content-Type", "application/octet-stream")
		ctx.SetHeader("X-Content-Type-Options", "nosniff")
		if _, err := checksum.Copy(&chunkedWriter{to: ctx.BodyWriter()}, content); err != nil {
			// Break the connection, so the client does not take what it has for the whole file.
			panic(http.ErrAbortHandler)
		}
	}}
}
