package cli

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

func TestARetryDoesNotReadALargeInputThatIsUntouched(t *testing.T) {
	b := newBroker(t)
	content := bytes.Repeat([]byte("x"), 1<<20)
	if os.WriteFile("large", content, 0o644) != nil || os.WriteFile("app.yaml", []byte("{script: x, inputs: [large]}"), 0o644) != nil {
		t.Fatal("the files cannot be written")
	}
	// A file is only remembered once it has been at rest for a moment.
	time.Sleep(2 * checksum.ClockStep)
	b.run(t, 0, "run app.yaml")
	b.status.Source, b.status.Tasks.Failed = sent[api.Submission](t, b, "POST /applications").Source, 1
	// A false checksum in the cache shows that the file is not read.
	memo, planted := cachedChecksums(b.status.Source), checksum.Of(nil)
	for path, known := range memo {
		memo[path] = checksum.Remembered{Stamp: known.Stamp, Checksum: planted}
	}
	cacheChecksums(b.status.Source, memo, map[string]string{planted: "large"})
	b.run(t, 0, "retry 7")
	if got := sent[api.Application](t, b, "POST /applications/7/changes").Inputs; len(got) != 1 || got[0].Checksum != planted {
		t.Errorf("the inputs are %+v", got)
	}
}
