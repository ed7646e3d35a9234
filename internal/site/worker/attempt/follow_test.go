package attempt

import (
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/units"
)

func TestATranscriptIsReadFromAnyOffsetButItsCutMiddle(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := spool.Open(t.TempDir())
	must(err)
	lease, err := root.Create("a-1", record.Contract{})
	must(err)
	claim, err := spool.Take(lease.Folder())
	must(err)
	defer claim.Close()
	kept := transcript{name: "stderr", scratch: claim.Scratch(), keptStart: 40_000, keptEnd: 10_000}
	var printed []byte
	readAll := func() {
		t.Helper()
		var offset, skipped units.Bytes
		for offset < kept.size {
			frame, err := kept.frameAt(claim, offset, make([]byte, 7001))
			must(err)
			offset, skipped = offset+frame.Skipped, skipped+frame.Skipped
			if len(frame.Data) == 0 || string(frame.Data) != string(printed[offset:][:len(frame.Data)]) {
				t.Fatalf("of %d bytes, those at %d are wrong", kept.size, offset)
			}
			offset += units.Bytes(len(frame.Data))
		}
		if skipped > max(kept.size-kept.keptStart-kept.keptEnd, 0) {
			t.Fatalf("%d of %d bytes are skipped", skipped, kept.size)
		}
	}
	for len(printed) < 100_000 {
		start := len(printed)
		for range 3000 {
			printed = append(printed, byte(len(printed)%251))
		}
		must(kept.add(printed[start:]))
		readAll()
	}
	_, err = kept.store(claim)
	must(err)
	readAll()
}
