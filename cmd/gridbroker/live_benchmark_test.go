//go:build linux

package main

import (
	"bufio"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkLiveDelay measures how long a task's line takes to reach `logs --follow`, and a key to come back from `shell`.
func BenchmarkLiveDelay(b *testing.B) {
	const lines, keys = 20, 50
	for _, name := range slices.Sorted(maps.Keys(places)) {
		b.Run(name, func(b *testing.B) {
			p := places[name](b)
			p.startRun(`{estimate: 5m, script: 'while sleep 0.73; do date +%s%N; done'}`)
			report := func(what string, delays []time.Duration) {
				slices.Sort(delays)
				b.ReportMetric(delays[len(delays)/2].Seconds()*1000, what+"-median-ms")
				b.ReportMetric(slices.Max(delays).Seconds()*1000, what+"-worst-ms")
			}

			follow := p.prepare(binary, "logs", "1", "1", "--follow")
			follow.Stdout = nil
			output, err := follow.StdoutPipe()
			p.must(err)
			p.must(follow.Start())
			var delays []time.Duration
			var connected time.Time
			for printed := bufio.NewScanner(output); len(delays) < lines && printed.Scan(); {
				nanoseconds, err := strconv.ParseInt(printed.Text(), 10, 64)
				p.must(err)
				if at := time.Unix(0, nanoseconds); connected.IsZero() {
					connected = time.Now()
				} else if at.After(connected) {
					delays = append(delays, time.Since(at))
				}
			}
			follow.terminate(1)
			report("line", delays)

			shell := p.onTerminal("shell", "1", "1").shows("[task 1 on ")
			delays = nil
			for range keys {
				time.Sleep(200 * time.Millisecond)
				shown, typed := strings.Count(shell.stdout.String(), "%"), time.Now()
				for shell.types("%"); strings.Count(shell.stdout.String(), "%") == shown; {
					time.Sleep(time.Millisecond)
				}
				delays = append(delays, time.Since(typed))
			}
			report("key", delays)
			p.run(0, "cancel", "1")
		})
	}
}
