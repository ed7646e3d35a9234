package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/document"
)

// streamedKey is the key in a context for the pointer to a body that has been read already.
type streamedKey struct{}

// streamBody reads the Body of a Request that may hold an application, and leaves huma an empty one.
// huma would hold the whole text, and several copies of it, before it looked at any.
func streamBody[Request any](s *server, r route) func(huma.Context, func(huma.Context)) {
	field, _ := reflect.TypeFor[Request]().FieldByName("Body")
	return func(ctx huma.Context, next func(huma.Context)) {
		request, response := humago.Unwrap(ctx)
		if request.ContentLength == 0 {
			next(ctx)
			return
		}
		body := reflect.New(field.Type)
		if err := document.ReadRequest(http.MaxBytesReader(nil, request.Body, int64(r.maxBody)), body.Interface()); err != nil {
			if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
				err = tooLarge(r.maxBody)
			} else {
				err = refuse(api.CodeInvalid, "%v", err)
			}
			s.refusal(r, err).write(response)
			return
		}
		// The server notices that a client has left only once the body has been read to its end.
		_, _ = io.CopyN(io.Discard, request.Body, int64(smallBody))
		request.Body = io.NopCloser(strings.NewReader("{}"))
		next(huma.WithValue(ctx, streamedKey{}, body))
	}
}

// putStreamedBody gives a request what streamBody has read, if anything.
func putStreamedBody[Request any](ctx context.Context, request *Request) {
	if body, streamed := ctx.Value(streamedKey{}).(reflect.Value); streamed {
		reflect.ValueOf(request).Elem().FieldByName("Body").Set(body.Elem())
	}
}
