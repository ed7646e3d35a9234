package broker_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker"
	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// A program that embeds the broker starts its main like this.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "worker" {
		check(broker.RunWorker(context.Background(), os.Args[2:]))
		os.Exit(0)
	}
	m.Run()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	state, err := os.MkdirTemp("", "state")
	check(err)
	defer os.RemoveAll(state)
	embedded, err := broker.Open(ctx, broker.Options{State: state, Buy: true})
	check(err)
	defer embedded.Close()

	grid, err := embedded.Client().AddGrid(ctx, sites.Local())
	check(err)
	status, err := embedded.Client().Submit(ctx, api.Submission{Grid: grid, Application: api.Application{
		Name: "greetings", Budget: new(units.Credit),
		Stage: api.Stage{
			Command: []string{"echo", "hello", "{{city}}"},
			Sweep:   api.Sweep{Product: []api.Axis{{Name: "city", Values: []string{"Lyon", "Nancy"}}}},
		},
	}})
	check(err)
	_, err = embedded.Client().Wait(ctx, status.ID)
	check(err)

	page, err := embedded.Client().Tasks(ctx, status.ID, client.TaskQuery{})
	check(err)
	for _, task := range page.Tasks {
		fmt.Printf("%s: %s", task.State, task.Files[0].Content)
	}
	// Output:
	// done: hello Lyon
	// done: hello Nancy
}

func ExampleLoadApplication() {
	app, sources, err := broker.LoadApplication("../configs/examples/primes/app.yaml")
	check(err)
	fmt.Println(app.Name, "has", len(sources), "input to upload, and a budget of", app.Budget)
	// Output: primes has 1 input to upload, and a budget of 5
}
