package web

import (
	"bytes"
	"net/http"
	"path"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

// pageRequest is one request from a user who has logged in.
type pageRequest struct {
	*http.Request
	w         http.ResponseWriter
	dashboard *dashboard
	session   *session
	caller    api.Caller
	broker    *client.Client
	done      func()
}

// requireLogin calls handle only for a valid session. A POST must also carry the session's CSRF token.
func (d *dashboard) requireLogin(handle func(*pageRequest) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &pageRequest{Request: r, w: w, dashboard: d, session: d.sessions.of(r), done: func() {}}
		defer func() { v.done() }()
		if v.session == nil {
			v.askToLogIn(whyNoSession(r))
			return
		}
		err := v.connect(false)
		if err == nil && v.Method == http.MethodPost && !v.session.issued(v.proof()) {
			err = v.confirmUnsentForm()
		} else if err == nil {
			err = handle(v)
		}
		if err != nil {
			v.fail(err)
		}
		v.session.returning.Store(nil)
	}
}

// connect gets a new client of the broker, which can start work if buy is set. It fails if the token has been
// revoked.
func (v *pageRequest) connect(buy bool) error {
	v.done()
	broker, done, err := v.dashboard.Connect(v.Context(), v.session.token, buy)
	v.done = func() {}
	if err != nil {
		return err
	}
	v.broker, v.done = broker, done
	v.caller, err = broker.Caller(v.Context())
	return err
}

func (v *pageRequest) grid() (string, error) {
	if id := v.URL.Query().Get("of"); id != "" {
		status, err := v.broker.Status(v.Context(), id)
		return status.Grid, err
	}
	if v.dashboard.Grid == nil {
		return "", nil
	}
	return v.dashboard.Grid(v.Context(), v.broker)
}

func (v *pageRequest) redirect(path string) error {
	http.Redirect(v.w, v.Request, path, http.StatusSeeOther)
	return nil
}

// number reads an integer from the query, and clamps it to the bounds. A missing or malformed one counts as zero.
func (v *pageRequest) number(key string, least, most int) int {
	number, _ := strconv.Atoi(v.URL.Query().Get(key))
	return min(max(number, least), most)
}

// frame is what every page is given.
type frame struct {
	Title, Section string
	Caller         api.Caller
	// Proof is the CSRF token, which each form sends back.
	Proof string
	// Address is where a page that answers a form can be read again.
	Address string
	Page    any
}

func (v *pageRequest) show(name, section, title string, page any) error {
	return v.showAs(http.StatusOK, name, section, title, page)
}

// showAs shows a page with a status of its own, as when a form is shown again with its problem.
func (v *pageRequest) showAs(status int, name, section, title string, page any) error {
	f := frame{Title: title, Section: section, Caller: v.caller, Proof: v.session.csrfToken, Page: page}
	if v.Method == http.MethodPost {
		// The address of an action is that of its page and a verb.
		f.Address = path.Dir(v.URL.EscapedPath())
	}
	return v.dashboard.render(v.w, status, name, f)
}

// render fills a template into a buffer first, so that an error never leaves half a page.
func (d *dashboard) render(w http.ResponseWriter, status int, name string, f frame) error {
	var text bytes.Buffer
	if err := d.pages[name].Execute(&text, f); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = text.WriteTo(w) // The visitor may have left.
	return nil
}
