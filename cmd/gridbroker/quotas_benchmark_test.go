//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/units"
)

// BenchmarkQuotesAtOnce compares the memory of serve for eight quotes of a 6 MB table, all at once, with that for one.
func BenchmarkQuotesAtOnce(b *testing.B) {
	var table strings.Builder
	table.WriteString("sample,seed\n")
	for row := 0; table.Len() < 6_000_000; row++ {
		fmt.Fprintf(&table, "s%d,%d\n", row, row%97)
	}
	peak := func(quotes int) units.Bytes {
		broker := newUser(b).serve("--local")
		defer broker.terminate(0)
		var members []*user
		for i := range quotes {
			member := broker.member(fmt.Sprint("lab-", i))
			broker.run(0, "account", "grant", fmt.Sprint("lab-", i), "100000")
			member.write("table.csv", table.String())
			member.write("app.yaml", "command: echo {{sample}} {{seed}}\nsweep: table.csv\nestimate: 1s\n")
			members = append(members, member)
		}
		var started []*command
		for _, member := range members {
			started = append(started, member.start("quote", "app.yaml"))
		}
		for _, quote := range started {
			quote.exits(0)
		}
		return process{pid: broker.Process.Pid}.peakMemory()
	}
	for b.Loop() {
		one, eight := peak(1), peak(8)
		b.ReportMetric(float64(one)/float64(units.MiB), "one-MiB")
		b.ReportMetric(float64(eight)/float64(units.MiB), "eight-MiB")
		if eight > 3*one {
			b.Errorf("eight quotes took %s, and one %s", eight, one)
		}
	}
}
