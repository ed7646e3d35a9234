package daemon

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/poll"
	"github.com/gridbroker/gridbroker/units"
)

func (b *running) setStorage(account string, quota units.Bytes) api.QuotaUse {
	return ask[api.QuotaUse](b, b.admin, "POST /v1/accounts/"+account+"/quota", api.QuotaChange{Storage: &quota})
}

func (b *running) wantRefusal(token, route string, body any, status int, words string) {
	b.Helper()
	if got, answer, err := b.send(token, route, body); err != nil || got != status || !strings.Contains(string(answer), words) {
		b.Errorf("%s: %d %s, %v; want %d and %q", route, got, answer, err, status, words)
	}
}

// upload gives the route and the content of a file.
func upload(letter byte, size units.Bytes) (string, []byte) {
	content := bytes.Repeat([]byte{letter}, int(size))
	return "PUT /v1/files/" + checksum.Of(content), content
}

func TestUploadsStopAtTheQuotaAndCleanFreesThem(t *testing.T) {
	t.Parallel()
	b := start(t, "")
	lab, other := b.member("lab"), b.member("other")
	if quota := ask[api.QuotaUse](b, lab, "GET /v1/accounts/lab/quota", nil).Quota; quota.Storage <= 0 || quota.Applications < 10_000 {
		t.Errorf("the default is %+v", quota)
	}
	b.setStorage("lab", 100*units.KiB)
	firstRoute, first := upload('a', 60*units.KiB)
	secondRoute, second := upload('b', 60*units.KiB)
	ask[struct{}](b, lab, firstRoute, first)
	b.wantRefusal(lab, secondRoute, second, http.StatusForbidden, "account quota lab --storage")
	ask[struct{}](b, other, secondRoute, second)
	if use := ask[api.QuotaUse](b, lab, "GET /v1/accounts/lab/quota", nil); use.Storage.Total() != 60*units.KiB {
		t.Errorf("after a refusal it uses %+v", use.Storage)
	}

	for _, step := range []struct {
		token    string
		cleaning api.Cleaning
		freed    units.Bytes
	}{
		{lab, api.Cleaning{OlderThan: units.Seconds(time.Hour)}, 0},
		{b.admin, api.Cleaning{DryRun: true}, 120 * units.KiB},
		{lab, api.Cleaning{}, 60 * units.KiB},
		{b.admin, api.Cleaning{}, 60 * units.KiB},
	} {
		if freed := ask[api.Cleaned](b, step.token, "POST /v1/clean", step.cleaning).Freed; freed != step.freed {
			t.Errorf("%+v freed %s, want %s", step.cleaning, freed, step.freed)
		}
	}
	ask[struct{}](b, lab, secondRoute, second)
}

func TestAnUploadThatWasCutOffCountsUntilItIsCleaned(t *testing.T) {
	t.Parallel()
	b := start(t, "")
	lab := b.member("lab")
	_, content := upload('a', 60*units.KiB)
	conn, err := net.Dial("tcp", strings.TrimPrefix(b.url, "http://"))
	b.must(err)
	_, err = fmt.Fprintf(conn, "PUT /v1/files/%s HTTP/1.1\r\nHost: broker\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", checksum.Of(content), lab, len(content), content[:40*units.KiB])
	b.must(errors.Join(err, conn.(*net.TCPConn).CloseWrite()))
	_, err = io.Copy(io.Discard, conn)
	b.must(errors.Join(err, conn.Close()))
	uploads := func() units.Bytes {
		return ask[api.QuotaUse](b, lab, "GET /v1/accounts/lab/quota", nil).Storage.Uploads
	}
	before := uploads()
	if freed := ask[api.Cleaned](b, lab, "POST /v1/clean", api.Cleaning{}).Freed; before != 40*units.KiB || freed != before || uploads() != 0 {
		t.Errorf("it took %s, of which %s were freed and %s are left", before, freed, uploads())
	}
}

func TestOutputsPastTheQuotaAreKeptAndTheAccountThenWaits(t *testing.T) {
	t.Parallel()
	f := newFederation(t)
	f.setStorage("ours", 64*units.KiB)
	ask[api.Status](f.running, f.ours, "POST /v1/applications", openSubmission)
	added := ask[api.TaskRange](f.running, f.ours, "POST /v1/applications/2/tasks", batchOf("a", 1))
	_, output := upload('o', 100*units.KiB)
	ask[struct{}](f.running, f.lyon, fmt.Sprintf("PUT /v1/agent/leases/%s/files/%s", f.lease, checksum.Of(output)), output)
	waits := func() bool {
		return strings.Contains(ask[api.Status](f.running, f.ours, "GET /v1/applications/1", nil).Reason, "past its storage quota")
	}
	poll.Until(t, "the broker to see the output", 50*time.Millisecond, waits)

	if _, fetched, err := f.send(f.ours, "GET /v1/applications/1/files/"+checksum.Of(output), nil); err != nil || !bytes.Equal(fetched, output) {
		t.Errorf("%d bytes of the output came back, %v", len(fetched), err)
	}
	if again := ask[api.TaskRange](f.running, f.ours, "POST /v1/applications/2/tasks", batchOf("a", 1)); again != added {
		t.Errorf("a repeated batch is %+v, and was %+v", again, added)
	}
	for route, body := range map[string]any{
		"PUT /v1/files/" + checksum.Of(nil): []byte{},
		"POST /v1/applications":             sweepOf(1),
		"POST /v1/applications/2/tasks":     batchOf("b", 1),
		"POST /v1/past-jobs":                api.PastJobs{Site: "lyon", Jobs: []api.PastJob{{Submit: time.Now(), Runtime: 1}}},
	} {
		f.wantRefusal(f.ours, route, body, http.StatusForbidden, "storage quota")
	}
	if use := f.setStorage("ours", units.MiB); use.Storage.Outputs < 100*units.KiB || use.Applications != 2 || waits() {
		t.Errorf("with a larger quota it has %+v, and waits: %t", use, waits())
	}
}

// holders lists the files of the state folder that have some text in them.
func (b *running) holders(text string) (paths []string) {
	b.must(filepath.WalkDir(b.state, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) {
			paths = append(paths, path)
		}
		return nil
	}))
	return paths
}

func TestCleanErasesEnvAndKeepsTheResults(t *testing.T) {
	t.Parallel()
	b := start(t, "")
	lab := b.member("lab")
	b.startAgents(1)
	const secret = "s3cret-value"
	batch, sweep := batchOf("a", 1), sweepOf(2)
	batch.Tasks[0].Env, sweep.Application.Env, sweep.Key = map[string]string{"KEY": secret}, map[string]string{"KEY": secret}, "once"
	ask[api.Status](b, lab, "POST /v1/applications", openSubmission)
	ask[api.TaskRange](b, lab, "POST /v1/applications/1/tasks", batch)
	ask[api.Status](b, lab, "POST /v1/applications/1/close", nil)
	ask[api.Status](b, lab, "POST /v1/applications", sweep)
	twin := sweep
	twin.Key = "twin"
	ask[api.Status](b, lab, "POST /v1/applications", twin)
	for _, id := range []string{"1", "2", "3"} {
		poll.Until(t, "the end of "+id, 20*time.Millisecond, func() bool {
			status := ask[api.Status](b, lab, "GET /v1/applications/"+id, nil)
			return status.State.Ended() && status.OpenLeases == 0
		})
	}
	before := ask[api.TaskPage](b, lab, "GET /v1/applications/2/tasks", nil)

	ask[api.Cleaned](b, lab, "POST /v1/clean", api.Cleaning{IDs: []string{"1", "2"}})
	if paths := b.holders(secret); len(paths) != 1 {
		t.Errorf("only the definition of application 3 should have the secret, but these do: %q", paths)
	}
	ask[api.Cleaned](b, lab, "POST /v1/clean", api.Cleaning{})
	if repeat := ask[api.Status](b, lab, "POST /v1/applications", sweep); repeat.ID != "2" {
		t.Errorf("a repeat of its key gave application %s", repeat.ID)
	}
	if paths := b.holders(secret); len(paths) > 0 {
		t.Errorf("the secret is still in %q", paths)
	}
	after := ask[api.TaskPage](b, lab, "GET /v1/applications/2/tasks", nil)
	if after.Damage != "" || !slices.EqualFunc(before.Tasks, after.Tasks, func(a, b api.Task) bool { return a.Identity != "" && a.Identity == b.Identity }) {
		t.Errorf("the tasks were %+v, and are %+v", before, after)
	}
}

func TestFailedLoginsAreLimitedAndLockNobodyOut(t *testing.T) {
	t.Parallel()
	b := start(t, "")
	lab := b.member("lab")
	b.wantRefusal("gb_wrong", "GET /v1/caller", nil, http.StatusUnauthorized, "did not issue")
	stranger := client.New(client.Options{URL: b.url, Token: "gb_wrong"})
	poll.Until(t, "the limit at the API", time.Millisecond, func() bool {
		_, err := stranger.Caller(t.Context())
		refusal, _ := errors.AsType[*api.Error](err)
		return refusal != nil && refusal.Code == api.CodeTooManyLogins
	})
	logIn := func(token string) int {
		request, err := http.NewRequest("POST", b.url+"/login", strings.NewReader("token="+token))
		b.must(err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := b.http.Transport.RoundTrip(request)
		b.must(err)
		defer response.Body.Close()
		return response.StatusCode
	}
	poll.Until(t, "the limit at the dashboard", time.Millisecond, func() bool { return logIn("gb_wrong") == http.StatusTooManyRequests })
	ask[api.Caller](b, lab, "GET /v1/caller", nil)
	if status := logIn(lab); status != http.StatusSeeOther {
		t.Errorf("a valid token got %d at the dashboard", status)
	}
}
