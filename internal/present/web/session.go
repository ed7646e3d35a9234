package web

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	sessionLifetime = 12 * time.Hour
	// sessionsPerToken bounds the memory that one user can take. The oldest goes first.
	sessionsPerToken = 10
	// cookieLifetime is longer than a session's, so that we can tell a visitor that their login has ended.
	cookieLifetime = 30 * 24 * time.Hour
)

// session is a login. Its cookie holds a random id and not the token, so a stolen cookie is useless once the
// session ends.
type session struct {
	id, token, csrfToken string
	began                time.Time
	// returning is the page that the visitor was on before they logged in, until it has been asked for.
	returning atomic.Pointer[string]
}

// issued reports whether a form's CSRF token is this login's.
func (s *session) issued(proof string) bool {
	return subtle.ConstantTimeCompare([]byte(proof), []byte(s.csrfToken)) == 1
}

type sessions struct {
	mutex sync.Mutex
	// all is in order of age.
	all []*session
}

// cookieName has the port in it, since browsers share cookies among a host's ports.
func cookieName(r *http.Request) string {
	return "gridbroker" + (&url.URL{Host: r.Host}).Port()
}

func (s *sessions) of(r *http.Request) *session {
	cookie, err := r.Cookie(cookieName(r))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.all = slices.DeleteFunc(s.all, func(old *session) bool { return time.Since(old.began) > sessionLifetime })
	for _, live := range s.all {
		if err == nil && subtle.ConstantTimeCompare([]byte(cookie.Value), []byte(live.id)) == 1 {
			return live
		}
	}
	return nil
}

func (s *sessions) begin(token string) *session {
	fresh := &session{id: rand.Text(), token: token, csrfToken: rand.Text(), began: time.Now()}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if own := slices.DeleteFunc(slices.Clone(s.all), func(other *session) bool { return other.token != token }); len(own) >= sessionsPerToken {
		s.all = slices.DeleteFunc(s.all, func(other *session) bool { return other == own[0] })
	}
	s.all = append(s.all, fresh)
	return fresh
}

func (s *sessions) end(ended *session) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.all = slices.DeleteFunc(s.all, func(other *session) bool { return other == ended })
}

func setCookie(w http.ResponseWriter, r *http.Request, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}
