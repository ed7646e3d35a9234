//go:build linux && browser

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// jobView is a job as the manager or the page tells of it. Its nodes are in order, with spaces between them.
type jobView struct {
	running bool
	cores   int
	nodes   string
}

func nodeList(nodes []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(nodes))), " ")
}

// watchedManager adds what it takes to compare a manager with the page.
type watchedManager struct {
	manager
	// view gives the site's jobs that wait or run, by id.
	view func(*site) map[string]jobView
	// twoCores are the arguments for a job of the site's own. The options inFolder and after are followed by a folder and a job's id.
	twoCores        []string
	inFolder, after string
}

func TestTheNodeMapAndTheGanttAgreeWithTheManager(t *testing.T) {
	t.Parallel()
	t.Run("oar", func(t *testing.T) {
		t.Parallel()
		comparePageWith(t, watchedManager{realOAR(t), viewOfOAR, []string{"-l", "/network_address=1/resource_id=2,walltime=0:05:00"}, "--directory=", "--anterior="})
	})
	t.Run("slurm", func(t *testing.T) {
		t.Parallel()
		comparePageWith(t, watchedManager{realSlurm(t), viewOfSlurm, []string{"--cpus-per-task=2", "--mem=100", "--time=5"}, "--chdir=", "--dependency=afterany:"})
	})
}

// Other tests share the manager. So this one never waits for cores while it holds some, and takes the jobs of the
// others for the site's own users.
func comparePageWith(t *testing.T, m watchedManager) {
	broker := newUser(t).serve("--local=false")
	member := broker.member("lab")
	b := member.browse(broker.url).logInAs(member)
	s := newSite(broker.guest("--site", m.name), m.manager)
	page := "/grid/" + m.name + "/c?span=604800"
	gated := func(gate string) string { return "until [ -e " + s.path(gate) + " ]; do sleep 0.2; done" }
	runningJob := func() (id string, job jobView) {
		s.poll("a job to run", func() bool {
			for id, job = range m.view(s) {
				if job.running {
					return true
				}
			}
			return false
		})
		return id, job
	}

	s.writeProgram("own", gated("own-ends"))
	s.startHere(m.submitter, append(m.twoCores, m.inFolder+s.home, s.path("own"))...).exits(0)
	_, own := runningJob()
	submitter, err := exec.LookPath(m.submitter)
	s.must(err)
	s.write("arguments", "")
	s.writeProgram("bin/"+m.submitter, fmt.Sprintf(`exec %s $(cat %s) "$@"`, submitter, s.path("arguments")))
	s.offerTo(broker)
	b.open(page).waitFor("the job of the site's own on "+own.nodes, func() bool {
		shown := b.readCluster()
		return shown.LocalCores[own.nodes] >= own.cores && slices.Contains(shown.LocalRows, own.nodes)
	})
	s.write("own-ends", "")
	s.awaitEmptyQueue()

	submit := func(resources string) {
		member.write("app.yaml", fmt.Sprintf("estimate: 3m\nresources: %s\nscript: %s\n", resources, gated("tasks-end")))
		member.run(0, "submit", "app.yaml")
	}
	submit("{nodes: 2, cores_per_node: 2}")
	first, _ := runningJob()
	s.write("arguments", m.after+first)
	submit("{cores: 3}")
	var last string
	s.poll("the page to agree with "+m.name, func() bool {
		jobs, shown := m.view(s), b.readCluster()
		drawn, leased := b.jobsOnGantt(shown), map[string]int{}
		for _, job := range jobs {
			nodes := strings.Fields(job.nodes)
			for _, node := range nodes {
				leased[node] += job.cores / len(nodes)
			}
		}
		if state := fmt.Sprintf("%s has %+v; the Gantt has %+v, and the map %v", m.name, jobs, drawn, shown.LeasedCores); state != last {
			last = state
			t.Log(state)
		}
		return len(jobs) == 2 && jobs[first].running && maps.Equal(jobs, drawn) && maps.Equal(leased, shown.LeasedCores)
	})
	b.open("/grid/" + m.name + "/c").inspect("cluster-" + m.name)

	member.run(0, "cancel", "2")
	s.write("tasks-end", "")
	s.awaitEmptyQueue()
	b.until(`document.querySelector(".row .settled") && !document.querySelector(".row :is(.running, .queued), .tiles .busy")`)
}

func (s *site) writeProgram(name, script string) {
	s.must(os.WriteFile(s.path(name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
}

// shownCluster is what a cluster's page draws, for nodes of 4 cores.
type shownCluster struct {
	LeasedCores, LocalCores map[string]int
	LocalRows               []string
	// Bars are those of the open leases.
	Bars []struct{ Row, Link, Title string }
}

func (b *browser) readCluster() shownCluster {
	shown, err := valueIn[shownCluster](b, `(() => {
		const all = (selector) => [...document.querySelectorAll(selector)], name = (part) => part.closest("li, .row").querySelector("b").textContent;
		const cores = (kind) => Object.fromEntries(all(".tiles " + kind).map((part) => [name(part), parseFloat(part.getAttribute("width")) / 25]));
		return {
			leasedCores: cores(".busy"), localCores: cores(".local"), localRows: all(".row .local").map(name),
			bars: all(".row a:has(.running, .queued)").map((bar) => ({row: name(bar), link: bar.getAttribute("href"), title: bar.textContent})),
		};
	})()`)
	b.must(err)
	return shown
}

// jobsOnGantt takes each job's nodes from the rows that it is drawn in, and its id from its details.
func (b *browser) jobsOnGantt(shown shownCluster) map[string]jobView {
	jobs := map[string]jobView{}
	for _, bar := range shown.Bars {
		details, err := valueIn[string](b, fmt.Sprintf(`((page) => (page.open("GET", %q, false), page.send(), page.responseText))(new XMLHttpRequest())`, bar.Link))
		b.must(err)
		id := firstGroup(`Job (\d+) of the local manager`, details)
		job := jobs[id]
		job.running = strings.Contains(bar.Title, ": running,")
		job.cores, _ = strconv.Atoi(firstGroup(`, (\d+) cores?`, bar.Title))
		if bar.Row != "Queue" {
			job.nodes = nodeList(append(strings.Fields(job.nodes), bar.Row))
		}
		jobs[id] = job
	}
	return jobs
}

func firstGroup(pattern, text string) string {
	if found := regexp.MustCompile(pattern).FindStringSubmatch(text); found != nil {
		return found[1]
	}
	return ""
}

func viewOfOAR(s *site) map[string]jobView {
	jobs := map[string]jobView{}
	for _, listed := range s.unfinishedJobs() {
		job := decode[map[string]struct {
			State     string
			Wanted    string            `json:"wanted_resources"`
			Nodes     []string          `json:"assigned_network_address"`
			Resources []json.RawMessage `json:"assigned_resources"`
		}](s.startHere("oarstat", "-J", "-f", "-j", listed.id).exits(0))[listed.id]
		view := jobView{job.State == "Running", len(job.Resources), nodeList(job.Nodes)}
		if view.cores == 0 {
			view.cores, _ = strconv.Atoi(firstGroup(`resource_id=(\d+)`, job.Wanted))
		}
		jobs[listed.id] = view
	}
	return jobs
}

func viewOfSlurm(s *site) map[string]jobView {
	jobs := map[string]jobView{}
	for line := range strings.Lines(s.startHere("squeue", "--noheader", "--format=%i|%T|%C|%N|%Z").exits(0).stdout.String()) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 5)
		if !strings.HasPrefix(fields[4]+"/", s.home+"/") {
			continue
		}
		job := jobView{running: fields[1] == "RUNNING"}
		job.cores, _ = strconv.Atoi(fields[2])
		if fields[3] != "" {
			job.nodes = nodeList(strings.Fields(s.startHere("scontrol", "show", "hostnames", fields[3]).exits(0).stdout.String()))
		}
		jobs[fields[0]] = job
	}
	return jobs
}
