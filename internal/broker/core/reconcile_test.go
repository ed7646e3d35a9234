package core

import (
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func TestReportsFindTheirLeasesInAnyOrder(t *testing.T) {
	for _, tags := range []string{"abc", "cba", "xaybc", "bc", "ax", ""} {
		open := []*lease{{Lease: Lease{Tag: "a"}}, {Lease: Lease{Tag: "b"}}, {Lease: Lease{Tag: "c"}}}
		var reports []wire.LeaseReport
		for _, tag := range tags {
			reports = append(reports, wire.LeaseReport{Tag: wire.Tag(tag)})
		}
		others := matchReports(open, reports)
		for _, l := range open {
			if listed := strings.Contains(tags, string(l.Tag)); listed != (l.reported != nil) || listed && l.reported.Tag != l.Tag {
				t.Errorf("of %q, lease %s gets %+v", tags, l.Tag, l.reported)
			}
		}
		if strings.Contains(tags, "x") != (others["x"] != nil) {
			t.Errorf("of %q, the others are %v", tags, others)
		}
	}
}
