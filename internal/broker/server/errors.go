package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
	"github.com/gridbroker/gridbroker/units"
)

// refusal is an api.Error that huma can send.
type refusal api.Error

func (r *refusal) Error() string { return r.Message }

func (r *refusal) GetStatus() int { return remote.StatusOf(r.Code) }

func (r *refusal) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	// Close the connection, so the server does not wait for a body that it will not read.
	w.Header().Set("Connection", "close")
	if r.Code == api.CodeUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if r.GetStatus() == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "2")
	}
	w.WriteHeader(r.GetStatus())
	_ = json.NewEncoder(w).Encode(r)
}

func tooLarge(limit units.Bytes) error {
	return refuse(api.CodeTooLarge, "the request is too large: this route takes at most %s", limit)
}

func refuse(code api.ErrorCode, format string, args ...any) error {
	return &api.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (s *server) refusal(r route, err error) *refusal {
	if known, ok := errors.AsType[*api.Error](err); ok {
		return (*refusal)(known)
	}
	if !errors.Is(err, context.Canceled) {
		s.Log.Warn().Err(err).Str("route", r.pattern).Msg("a request failed")
	}
	return &refusal{Code: api.CodeInternal, Message: err.Error()}
}

// convertHumaError turns huma's own errors into an api.Error, so that all errors have one form.
func convertHumaError(_ huma.Context, _ string, answer any) (any, error) {
	problem, ok := answer.(*huma.ErrorModel)
	if !ok {
		return answer, nil
	}
	restated := api.Error{Code: api.CodeInvalid, Message: problem.Detail}
	switch {
	case problem.Status == http.StatusRequestEntityTooLarge:
		restated.Code = api.CodeTooLarge
	case problem.Status >= http.StatusInternalServerError:
		restated.Code = api.CodeInternal
	}
	for _, detail := range problem.Errors {
		if detail != nil {
			restated.Message += fmt.Sprintf("; %s: %s", cmp.Or(detail.Location, "request"), detail.Message)
		}
	}
	return restated, nil
}
