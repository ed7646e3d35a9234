package web

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
)

// visit is one request of somebody who has logged in.
type visit struct {
	*http.Request
	w         http.ResponseWriter
	dashboard *dashboard
	session   *session
	caller    api.Caller
	broker    *client.Client
	done      func()
}

// admit lets through only a live session and, for a change, only a form of our own.
func (d *dashboard) admit(handle func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Request: r, w: w, dashboard: d, session: d.sessions.of(r), done: func() {}}
		defer func() { v.done() }()
		if v.session == nil {
			v.askToLogIn()
			return
		}
		err := v.checkForm()
		if err == nil {
			err = v.connect(false)
		}
		if err == nil {
			err = handle(v)
		}
		if err != nil {
			v.fail(err)
		}
	}
}

// checkForm leaves an upload alone: that checks its first part, before it reads any file.
func (v *visit) checkForm() error {
	if v.Method != http.MethodPost || v.URL.Path == "/quote" {
		return nil
	}
	v.Body = http.MaxBytesReader(v.w, v.Body, maxFormSize)
	return v.session.checkProof(v.PostFormValue("proof"))
}

// connect reaches the broker, anew if it is to buy. A token that was revoked is found out here.
func (v *visit) connect(buy bool) error {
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

func (v *visit) grid() (string, error) {
	if id := v.URL.Query().Get("of"); id != "" {
		status, err := v.broker.Status(v.Context(), id)
		return status.Grid, err
	}
	if v.dashboard.Grid == nil {
		return "", nil
	}
	return v.dashboard.Grid(v.Context(), v.broker)
}

func (v *visit) askToLogIn() {
	target := "/login"
	if v.Method == http.MethodGet && v.URL.Path != "/" {
		target += "?next=" + url.QueryEscape(v.URL.RequestURI())
	}
	http.Redirect(v.w, v.Request, target, http.StatusSeeOther)
}

func (v *visit) goTo(path string) error {
	http.Redirect(v.w, v.Request, path, http.StatusSeeOther)
	return nil
}

// number reads one from the query, within bounds. What is missing or malformed is the least.
func (v *visit) number(key string, least, most int) int {
	number, _ := strconv.Atoi(v.URL.Query().Get(key))
	return min(max(number, least), most)
}

// frame is what every page is given.
type frame struct {
	Title, Section string
	Caller         api.Caller
	// Proof goes in each form, to show that it is ours.
	Proof string
	Page  any
}

func (v *visit) show(name, section, title string, page any) error {
	return v.dashboard.render(v.w, http.StatusOK, name, frame{title, section, v.caller, v.session.proof, page})
}

// render sends nothing of a page that cannot be finished.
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

func invalid(format string, args ...any) error {
	return &api.Error{Code: api.CodeInvalid, Message: fmt.Sprintf(format, args...)}
}

func notFound(what string) error {
	return &api.Error{Code: api.CodeNotFound, Message: "there is no such " + what}
}

func statusOf(err error) int {
	if refusal, known := errors.AsType[*api.Error](err); known {
		return remote.StatusOf(refusal.Code)
	}
	return http.StatusInternalServerError
}

func (v *visit) fail(err error) {
	status := statusOf(err)
	if status == http.StatusUnauthorized {
		v.dashboard.sessions.end(v.session)
		v.askToLogIn()
		return
	}
	back := "/"
	if id := v.PathValue("id"); id != "" && status != http.StatusNotFound {
		back = applicationPath(id)
	} else if strings.HasPrefix(v.URL.Path, "/quote") {
		back = "/quote"
	}
	page := struct{ Message, Back string }{err.Error(), back}
	_ = v.dashboard.render(v.w, status, "error", frame{http.StatusText(status), "", v.caller, v.session.proof, page})
}
