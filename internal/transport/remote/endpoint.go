package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"unicode"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/document"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// maxRefusalBytes bounds what is read of an answer that is not a success.
	maxRefusalBytes = 4 << 20
	// repeatableHeader, with no value, marks a request for net/http and for us, and is not sent.
	repeatableHeader = "Idempotency-Key"
)

// Endpoint is a way to a broker. It is safe for concurrent use.
type Endpoint struct {
	// URL is the broker's address, without /v1 or a final slash.
	URL   string
	Token string
	HTTP  *http.Client
}

// Get reads a document.
func Get[Answer any](ctx context.Context, e Endpoint, path string) (Answer, error) {
	return Call[Answer](ctx, e, Request{Method: http.MethodGet, Path: path, Repeatable: true})
}

// Request is one call of the API.
type Request struct {
	// Path comes after /v1, and is escaped.
	Method, Path string
	// Document is sent as JSON, unless it is nil.
	Document any
	// Repeatable says that the request does no harm if it arrives twice.
	Repeatable bool
}

// Call sends a request, and reads the document that answers it.
func Call[Answer any](ctx context.Context, e Endpoint, r Request) (answer Answer, _ error) {
	var encoded document.Text
	if r.Document != nil {
		var err error
		if encoded, err = document.Encode(r.Document); err != nil {
			return answer, err
		}
	}
	content, err := withinRate(ctx, func() (io.ReadCloser, error) {
		if r.Document == nil {
			return e.send(ctx, r, "", nil)
		}
		return e.send(ctx, r, "application/json", documentBody{encoded.Reader(), encoded})
	})
	if err != nil {
		return answer, err
	}
	defer content.Close()
	if err := json.NewDecoder(content).Decode(&answer); err != nil {
		return answer, fmt.Errorf("reading the broker's answer to %s /v1%s: %w", r.Method, r.Path, err)
	}
	// A connection is used again only once its body has been read to the end.
	_, _ = io.Copy(io.Discard, content)
	return answer, nil
}

// documentBody is a body whose length is known, and that can be sent again.
type documentBody struct {
	io.Reader
	text document.Text
}

// Download streams a file. The caller must close it.
func (e Endpoint) Download(ctx context.Context, path string) (io.ReadCloser, error) {
	return withinRate(ctx, func() (io.ReadCloser, error) {
		return e.send(ctx, Request{Method: http.MethodGet, Path: path, Repeatable: true}, "", nil)
	})
}

// Upload streams a file to the broker.
func (e Endpoint) Upload(ctx context.Context, path string, content io.Reader) error {
	answer, err := e.send(ctx, Request{Method: http.MethodPut, Path: path, Repeatable: true}, "application/octet-stream", content)
	if err != nil {
		return err
	}
	return answer.Close()
}

// UploadFile is Upload, less what the broker has of a large file already.
func (e Endpoint) UploadFile(ctx context.Context, path string, file *os.File) error {
	const worthAsking = 4 * units.MiB
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var received api.Received
	if size := units.Bytes(info.Size()); size >= worthAsking {
		if received, err = Get[api.Received](ctx, e, path+"/received"); err != nil || received.Whole {
			return err
		}
		received.Size = min(received.Size, size)
	}
	sendFrom := func(offset units.Bytes) error {
		_, err := withinRate(ctx, func() (struct{}, error) {
			return struct{}{}, e.Upload(ctx, From(path, offset), io.NewSectionReader(file, int64(offset), info.Size()-int64(offset)))
		})
		return err
	}
	err = sendFrom(received.Size)
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == api.CodeInvalid && received.Size > 0 {
		// The start that the broker had kept may have been damaged.
		return sendFrom(0)
	}
	return err
}

// From gives the path of the rest of a file.
func From(path string, offset units.Bytes) string {
	if offset == 0 {
		return path
	}
	return fmt.Sprint(path, "?from=", int64(offset))
}

// send gives the body of a successful answer. A refusal is an *api.Error.
func (e Endpoint) send(ctx context.Context, r Request, contentType string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, e.URL+"/v1"+r.Path, body)
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	if body, isDocument := body.(documentBody); isDocument {
		request.ContentLength = body.text.Len()
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(body.text.Reader()), nil }
	}
	if strings.ContainsFunc(e.Token, unicode.IsControl) {
		return nil, &api.Error{Code: api.CodeUnauthorized, Message: "the token has a line break or another control character in it; copy it again"}
	}
	if e.Token != "" {
		request.Header.Set("Authorization", "Bearer "+e.Token)
	}
	if r.Repeatable {
		request.Header[repeatableHeader] = nil
	}
	// A redirect could lead the token to another host, or off TLS.
	direct := *e.HTTP
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := direct.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	return nil, refusalOf(request, response)
}

func refusalOf(request *http.Request, response *http.Response) error {
	if target := response.Header.Get("Location"); target != "" {
		return fmt.Errorf("the answer was a redirect to %.200q, which is not followed; give the broker's own address", target)
	}
	var refusal api.Error
	err := json.NewDecoder(io.LimitReader(response.Body, maxRefusalBytes)).Decode(&refusal)
	if err != nil || refusal.Code == "" {
		return fmt.Errorf("%s %s: the answer was %q, and not from a broker; check the address, and whether it takes http or https",
			request.Method, request.URL.Path, response.Status)
	}
	return &refusal
}
