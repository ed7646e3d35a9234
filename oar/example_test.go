package oar_test

import (
	"fmt"
	"log"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/units"
)

// A short job slips past a wide one, which it does not delay.
func Example() {
	manager, err := oar.New(oar.Options{Policy: oar.EASY, Nodes: []oar.Node{{Name: "n1", Size: units.Resources{Cores: 8}}}})
	if err != nil {
		log.Fatal(err)
	}
	for _, job := range []oar.Job{
		{ID: "first", Cores: 6, Walltime: 2 * time.Hour},
		{ID: "wide", Cores: 8, Walltime: time.Hour},
		{ID: "short", Cores: 2, Walltime: time.Hour},
	} {
		if err := manager.Submit(job); err != nil {
			log.Fatal(err)
		}
	}
	now := time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)
	for _, booking := range manager.Schedule(now) {
		fmt.Println(booking.Job.ID, "starts on", booking.Nodes)
	}
	for _, wait := range manager.Waiting(now) {
		fmt.Printf("%s starts by %s: %s\n", wait.Job.ID, wait.Start.Format("15:04"), wait.Reason)
	}
	// Output:
	// first starts on [n1]
	// short starts on [n1]
	// wide starts by 11:00: it is first in the queue, and waits for 8 cores
}
