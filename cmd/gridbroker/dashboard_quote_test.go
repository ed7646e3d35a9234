//go:build linux

package main

import (
	"bytes"
	"html"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestAQuoteOutlivesALoginSubmitsOnceAndNeverLosesItsText(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve()
	member, other := broker.member("lab"), broker.member("other")
	v := member.logIn(broker.url, member.read("token"), 200)
	const text = "name: kept-text\nestimate: 1s\ncommand: echo\n"
	shows := func(page string, phrases ...string) {
		t.Helper()
		for _, phrase := range phrases {
			if !strings.Contains(html.UnescapeString(page), phrase) {
				t.Errorf("no %q in:\n%s", phrase, page)
			}
		}
	}
	address := regexp.MustCompile(`/quote/\w+`).FindString(v.quote(v.proof, text, 200))
	shows(other.logIn(broker.url, other.read("token"), 200).get(address, 404), "This quote has expired")
	v = member.logIn(broker.url, member.read("token"), 200)
	pick := func(path, plan string, want int) string {
		return v.post(path, url.Values{"proof": {v.proof}, "plan": {plan}, "text": {text}}, want)
	}

	var clicks sync.WaitGroup
	for range 3 {
		clicks.Go(func() { shows(pick(address, "written", 200), "Application 1") })
	}
	clicks.Wait()
	v.get("/applications/2", 404)

	shows(pick(address, "1ms 5", 200), "Nothing was submitted", text, "Quote with a deadline of")
	shows(pick("/quote/GONE", "written", 404), "This quote has expired", text)

	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	v.must(form.WriteField("proof", v.proof))
	v.must(form.WriteField("text", text))
	for i := range 2001 {
		_, err := form.CreateFormFile("files", strconv.Itoa(i))
		v.must(err)
	}
	v.must(form.Close())
	shows(v.send("POST", "/quote", http.Header{"Content-Type": {form.FormDataContentType()}}, &body, 413), "in 2000 files", text)
}
