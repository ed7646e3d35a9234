package swf

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestExtendedRecordsEndInSixMoreFields(t *testing.T) {
	job := Extended{Record: Blank(), Bandwidth: 1935, Threshold: 1.2, WorstPenalty: 1.05, OriginalRequest: time.Minute, Used: make([]bool, 66)}
	job.Used[1], job.Used[65] = true, true
	var log strings.Builder
	if err := WriteExtended(&log, Header{Jobs: 1}, slices.Values([]Extended{job})); err != nil {
		t.Fatal(err)
	}
	want := "\n" + strings.Repeat("-1 ", fieldCount) + "1935 1.2 1.05 60 36893488147419103234 01" + strings.Repeat("0", 63) + "1\n"
	if !strings.HasSuffix(log.String(), want) {
		t.Errorf("got %q, want it to end in %q", log.String(), want)
	}
}
