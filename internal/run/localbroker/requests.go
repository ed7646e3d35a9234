package localbroker

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/engine"
	"github.com/gridbroker/gridbroker/internal/run/localagents"
)

// withSessions has the API work for the session that a request names, and serves the paths of sessions.
func (h *host) withSessions(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.requested.Store(true)
		h.requests.Add(1)
		defer h.requests.Add(-1)
		id := r.Header.Get(sessionHeader)
		h.mutex.Lock()
		s := h.sessions[id]
		h.mutex.Unlock()
		if id == "" {
			// Such a caller stands for the broker's own process.
			next.ServeHTTP(w, r.WithContext(engine.WithAttendant(r.Context(), &h.anonymous, func(id core.ApplicationID) { h.instance.Agents.RunFor(r.Context(), id) })))
			return
		}
		if s == nil {
			answer(w, errors.New("the broker has been started again"))
			return
		}
		// A command that wakes must not find its application paused.
		s.heard(h.instance.Engine)
		ctx := localagents.WithTerminal(r.Context(), s)
		switch r.URL.Path {
		case "/v1" + pausePath:
			answer(w, h.instance.Engine.Pause(ctx, &s.attendant))
		case "/v1" + attendPath:
			var ids []core.ApplicationID
			err := json.NewDecoder(r.Body).Decode(&ids)
			if err == nil {
				err = h.takeUp(ctx, s, ids)
			}
			answer(w, err)
		default:
			next.ServeHTTP(w, r.WithContext(engine.WithAttendant(ctx, &s.attendant, func(id core.ApplicationID) {
				h.instance.Agents.RunFor(ctx, id)
				w.Header().Set(attendsHeader, id.String())
			})))
		}
	})
}

// takeUp goes on with the applications that a session's command ran when the broker before this one ended.
func (h *host) takeUp(ctx context.Context, s *session, ids []core.ApplicationID) error {
	e, agents := h.instance.Engine, h.instance.Agents
	for _, id := range ids {
		agents.RunFor(ctx, id)
	}
	for _, id := range ids {
		app, err := e.Record(ctx, id)
		if err != nil {
			return err
		}
		grids, err := e.GridsWithLeases(ctx, id)
		if app.Outcome == "" {
			grids = append(grids, app.Grid)
		}
		for i := 0; err == nil && i < len(grids); i++ {
			err = agents.TryStart(ctx, grids[i])
		}
		if err != nil {
			return err
		}
	}
	return e.Attend(ctx, &s.attendant, ids...)
}

func answer(w http.ResponseWriter, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err == nil {
		_, _ = w.Write([]byte("{}"))
		return
	}
	w.WriteHeader(http.StatusServiceUnavailable)
	_ = json.NewEncoder(w).Encode(api.Error{Code: api.CodeUnavailable, Message: err.Error()})
}
