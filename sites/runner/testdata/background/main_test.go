package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/drivertest"
	"github.com/gridbroker/gridbroker/units"
)

func TestConformance(t *testing.T) {
	site := sites.Site{Name: "attic", Spool: t.TempDir(), Clusters: []sites.Cluster{{Name: "main", Nodes: 2, CoresPerNode: 2}}}
	drivertest.Suite{Site: site, Open: open, Nodes: 2, CoresPerNode: 2, OneHost: true, ForgetsEndedJobs: true}.Run(t)
}

const siteFile = `
name: attic
manager: background
spool: spool
allow: [lab]
clusters: [{name: main, nodes: 1, cores_per_node: 2, price: 1}]
`

// TestApplication needs the built program at $AGENT, and a new broker at $BROKER with the admin's token in $ADMIN_TOKEN.
func TestApplication(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	defer stop()
	url, folder := os.Getenv("BROKER"), t.TempDir()
	admin := client.New(client.Options{URL: url, Token: os.Getenv("ADMIN_TOKEN")})
	_, err := admin.AddAccount(ctx, api.NewAccount{Name: "lab"})
	must(err)
	_, err = admin.Grant(ctx, "lab", api.Grant{Amount: 100 * units.Credit})
	must(err)
	member, err := admin.CreateToken(ctx, api.Caller{Role: api.RoleAccount, Name: "lab"})
	must(err)
	site, err := admin.CreateToken(ctx, api.Caller{Role: api.RoleSite, Name: "attic"})
	must(err)

	must(os.WriteFile(filepath.Join(folder, "site.yaml"), []byte(siteFile), 0o600))
	must(os.WriteFile(filepath.Join(folder, "token"), []byte(site.Secret), 0o600))
	agent := exec.Command(os.Getenv("AGENT"), "--site", "site.yaml", "--broker", url, "--token-file", "token")
	agent.Dir, agent.Stderr = folder, os.Stderr
	must(agent.Start())
	defer func() {
		must(agent.Process.Signal(syscall.SIGTERM))
		must(agent.Wait())
	}()

	broker := client.New(client.Options{URL: url, Token: member.Secret})
	for offered := false; !offered; time.Sleep(50 * time.Millisecond) {
		all, err := broker.Sites(ctx, "")
		must(err)
		offered = len(all) == 1 && len(all[0].Clusters) == 1 && all[0].Manager == "background"
	}
	status, err := broker.Submit(ctx, api.Submission{Application: api.Application{
		Name: "greetings", Budget: new(10 * units.Credit),
		Stage: api.Stage{
			Command: []string{"echo", "hello", "{{city}}"},
			Sweep:   api.Sweep{Product: []api.Axis{{Name: "city", Values: []string{"Lyon", "Nancy"}}}},
		},
	}})
	must(err)
	_, err = broker.Wait(ctx, status.ID)
	must(err)
	receipt, err := broker.Fetch(ctx, status.ID, filepath.Join(folder, "out"))
	must(err)
	printed, err := os.ReadFile(filepath.Join(folder, "out/tasks/2/stdout"))
	if receipt.State != api.Done || string(printed) != "hello Nancy\n" || receipt.Leases[0].Site != "attic" {
		t.Errorf("the second task printed %q (%v), and the receipt is %+v", printed, err, receipt)
	}
}
