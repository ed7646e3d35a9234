//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestATaskCannotChangeAnInputForOthers(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]int{"copied": 300_000, "shared": 65 << 20} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const reader = `
sites: [a]
estimate: 1s
sweep: {n: 1..4}
inputs: [model.dat, variant.dat]
outputs: []
script: |
  sleep 0.2; head -c 5 model.dat
`
			u := campaign(t, reader+"  if [ $PARAM_n = 2 ]; then chmod u+w model.dat; cp -p variant.dat model.dat; fi\n")
			u.write("model.dat", "model"+strings.Repeat("x", size))
			u.write("variant.dat", "other"+strings.Repeat("x", size))
			run := u.runOnGrid(0)
			if name == "shared" {
				run.says("a copy of its own")
			}
			for _, r := range u.settled(decode[api.Status](run)) {
				u.holds(fmt.Sprint("out/tasks/", r.Index, "/stdout"), "model")
			}
			u.write("later.yaml", reader)
			u.run(0, "run", "later.yaml", "--grid", "grid.yaml", "--out", "later")
			for task := range 4 {
				u.holds(fmt.Sprint("later/tasks/", task+1, "/stdout"), "model")
			}
		})
	}
}
