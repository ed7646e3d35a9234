//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func demoGrid(t *testing.T) string {
	path, err := filepath.Abs("../../configs/grids/demo.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func (u *user) openUI(flags ...string) (url, token string) {
	ui := u.start(append([]string{"ui", "--json"}, flags...)...)
	var link struct{ URL string }
	u.waitFor("the dashboard's link", func() bool { return json.Unmarshal([]byte(ui.stdout.String()), &link) == nil })
	url, token, _ = strings.Cut(link.URL, "/login#")
	return url, token
}

// visitor uses the dashboard with no script.
type visitor struct {
	*user
	client     http.Client
	url, proof string
}

func (u *user) logIn(address, token string, want int) *visitor {
	u.Helper()
	v := &visitor{user: u, url: address}
	v.client.Jar, _ = cookiejar.New(nil)
	if proof := regexp.MustCompile(`name="proof" value="(\w+)"`).FindStringSubmatch(v.post("/login", url.Values{"token": {token}}, want)); proof != nil {
		v.proof = proof[1]
	}
	return v
}

func (v *visitor) send(method, path string, header http.Header, body io.Reader, want int) string {
	v.Helper()
	request, err := http.NewRequest(method, v.url+path, body)
	v.must(err)
	request.Header = header
	answer, err := v.client.Do(request)
	v.must(err)
	defer answer.Body.Close()
	page, err := io.ReadAll(answer.Body)
	v.must(err)
	if answer.StatusCode != want {
		v.Errorf("%s %s: %d, want %d\n%s", method, path, answer.StatusCode, want, page)
	}
	return string(page)
}

func (v *visitor) get(path string, want int) string {
	v.Helper()
	return v.send("GET", path, http.Header{}, nil, want)
}

func (v *visitor) post(path string, form url.Values, want int) string {
	v.Helper()
	return v.send("POST", path, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, strings.NewReader(form.Encode()), want)
}

func (v *visitor) quote(proof, text string, want int) string {
	v.Helper()
	return v.postInParts("/quote", proof, text, want)
}

func (v *visitor) postInParts(path, proof, text string, want int) string {
	v.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	v.must(form.WriteField("proof", proof))
	v.must(form.WriteField("text", text))
	v.must(form.Close())
	return v.send("POST", path, http.Header{"Content-Type": {form.FormDataContentType()}}, &body, want)
}

func TestTheDashboardObeysRolesAndRefusesForeignForms(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve()
	owner, other := broker.member("ours"), broker.member("theirs")
	owner.write("app.yaml", "name: private-name\ncommand: sleep 600\n")
	owner.run(0, "submit", "app.yaml")
	owner.logIn(broker.url, broker.guest("--site", "lyon").read("token"), 403)
	ours, theirs := owner.logIn(broker.url, owner.read("token"), 200), other.logIn(broker.url, other.read("token"), 200)

	owner.poll("a task", func() bool { return owner.status().Tasks.Running == 1 })
	for _, path := range []string{"/applications/1", "/applications/1/tasks", "/applications/1/tasks/1", "/applications/1/results.csv", "/accounts/ours"} {
		ours.get(path, 200)
		theirs.get(path, 404)
	}
	cluster := regexp.MustCompile(`/grid/[\w/]+`).FindString(ours.get("/grid", 200))
	for _, path := range []string{"/", "/accounts", cluster} {
		if !strings.Contains(ours.get(path, 200), "private-name") || strings.Contains(theirs.get(path, 200), "private-name") {
			t.Errorf("%s does not name an application to its owner alone", path)
		}
	}

	theirs.post("/applications/1/cancel", url.Values{"proof": {theirs.proof}}, 404)
	ours.post("/applications/1/cancel", nil, 403)
	ours.post("/applications/1/cancel", url.Values{"proof": {theirs.proof}}, 403)
	foreign := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {"same-site"}}
	ours.send("POST", "/applications/1/cancel", foreign, strings.NewReader("proof="+ours.proof), 403)
	ours.postInParts("/applications/1/cancel", ours.proof, strings.Repeat("too large ", 8000), 403)
	ours.quote(theirs.proof, "command: echo", 403)
	ours.get("/v1/applications/1", 401)
	if status := owner.status(); status.State.Ended() {
		t.Errorf("a refused form took effect: %+v", status)
	}
	if page := ours.post("/login", url.Values{"token": {owner.read("token")}, "next": {"//127.0.0.1:1/"}}, 200); !strings.Contains(page, "private-name") {
		t.Errorf("a login leads elsewhere:\n%s", page)
	}
}

func TestTheDashboardShowsAReusedTaskAsFree(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve()
	member := broker.member("lab")
	for range 2 {
		member.runShared("command: echo the-answer\n").exits(0)
	}
	page := member.logIn(broker.url, member.read("token"), 200).get("/applications/2/tasks/1", 200)
	for _, want := range []string{"application 1", "none, as its result was reused", "the-answer"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q:\n%s", want, page)
		}
	}
}

func TestAnUploadReadsNoFileOfTheBrokersHost(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve()
	member := broker.member("lab")
	broker.write("secret.csv", "key\nhidden-value\n")
	v, secret := member.logIn(broker.url, member.read("token"), 200), broker.path("secret.csv")
	v.quote(v.proof, "command: echo", 200)
	for _, line := range []string{"inputs: [" + secret + "]", "inputs: [../../.." + secret + "]", "inputs: [~/secret.csv]", "sweep: " + secret, "sweep: ../../.." + secret} {
		if page := v.quote(v.proof, "command: echo\n"+line, 400); strings.Contains(page, "hidden-value") {
			t.Errorf("%s shows the file", line)
		}
	}
}

func TestTheDashboardShowsAndAmendsCaps(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", strings.Replace(twoSites, "name: cheap,", "name: cheap, allocation: 7000,", 1))
	u.write("app.yaml", "command: echo\nsweep: {n: 1..16}\nbudget: {cheap: 1234, dear: 2345}\n")
	u.run(0, "quote", "--measure", "app.yaml", "--grid", "grid.yaml")
	address, token := u.openUI("--grid", "grid.yaml")
	v := u.logIn(address, token, 200)
	shows := func(page string, texts ...string) {
		t.Helper()
		for _, text := range texts {
			if !strings.Contains(page, text) {
				t.Errorf("no %q in:\n%s", text, page)
			}
		}
	}
	shows(v.get("/applications/1", 200), ">1234", ">2345")
	shows(v.post("/applications/1/amend", url.Values{"proof": {v.proof}, "budget": {"dear=3456"}}, 200), ">1234", ">3456", "of 4690")
	shows(v.get("/grid", 200), "allocation of 7000")
	shows(v.quote(v.proof, u.read("app.yaml")+"estimate: 1s\n", 200), "within the caps cheap=1234,dear=2345")
}

func TestUINeedsItsOwnToken(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	address, token := u.openUI()
	if page := u.logIn(address, "gb_guess", 401).get("/grid", 200); !strings.Contains(page, `id="login"`) {
		t.Errorf("a stranger sees:\n%s", page)
	}
	v := u.logIn(address, token, 200)
	u.write("app.yaml", "sweep: {n: 1..2}\nscript: |\n  echo '{\"sum\": \"=1+1\"}' > result.json\n")
	u.run(0, "run", "app.yaml", "--out", "out")
	if table := v.get("/applications/1/results.csv", 200); table != u.read("out/results.csv") {
		t.Errorf("the dashboard's table differs from that of run:\n%s", table)
	}
}
