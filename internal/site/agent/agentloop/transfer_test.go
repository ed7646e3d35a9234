package agentloop_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

func withInput(content []byte) func(*wire.Terms) {
	return func(terms *wire.Terms) {
		terms.Program.Inputs = []api.Input{{Path: "in", Mode: 0o644, Size: units.Bytes(len(content)), Checksum: checksumOf(content)}}
	}
}

func TestLargeFilesGoOnceAndWhole(t *testing.T) {
	t.Parallel()
	input := make([]byte, 20<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(input)
	s := newSite(t)
	s.files[checksumOf(input)], s.damaged = input, 1
	withOutput := func(terms *wire.Terms) { terms.Program.Outputs = []string{"out"} }
	first, second := s.buy(1, "(echo 1; cat in) > out", withInput(input), withOutput), s.buy(1, "(echo 2; cat in) > out", withInput(input), withOutput)
	s.startAgent()
	for header, l := range map[string]*lease{"1\n": first, "2\n": second} {
		s.wantSuccess(l)
		s.with(func() {
			if file := l.results[0].Files[0]; !bytes.Equal(s.files[file.Checksum], append([]byte(header), input...)) {
				t.Errorf("the output %s arrives with %d other bytes", file.Path, len(s.files[file.Checksum]))
			}
		})
	}
	s.stopAgent()
	s.startAgent().wantSuccess(s.buy(1, "test -s in", withInput(input)))
	s.stopAgent()
	if s.downloads != 2 {
		t.Errorf("%d downloads, want a damaged one and a whole one", s.downloads)
	}
}

func TestAStalledDownloadHoldsUpOnlyItsLease(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.stalled = checksumOf(nil)
	stalled := s.startAgent().buy(1, "true", withInput(nil))
	s.until("the download begins", func() bool { return s.stalls == 1 })
	s.wantSuccess(s.buy(3, "true"))
	s.with(func() { stalled.stop = true })
	s.wantEnd(stalled, wire.EndStopped, "")
	s.until("the download is broken off", func() bool { return s.stalls == 0 })
}
