package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/testbed/swf"
)

const (
	oarstatCommand = `oarstat -J --gantt "2026-01-01 00:00:00,2026-02-01 00:00:00"`
	oarstatAdvice  = "make the dump with\n  " + oarstatCommand
)

// oarGantt is the output of oarstat --gantt. The output of oarstat -f has only the jobs.
type oarGantt struct {
	Jobs      map[string]oarJob `json:"jobs"`
	Resources []struct {
		ID   json.Number `json:"resource_id"`
		Type string      `json:"type"`
	} `json:"resources"`
}

// oarJob has the keys of --gantt, then those of -f. Some versions of OAR quote their numbers.
type oarJob struct {
	State    string      `json:"state"`
	Walltime json.Number `json:"walltime"`
	Command  string      `json:"command"`
	ExitCode json.Number `json:"exit_code"`

	Submit      json.Number   `json:"submission_time"`
	Start       json.Number   `json:"start_time"`
	Stop        json.Number   `json:"stop_time"`
	User        string        `json:"user"`
	Queue       string        `json:"queue_name"`
	Resources   []json.Number `json:"resources"`
	ResourceIDs []json.Number `json:"resource_id"`

	FullSubmit    json.Number   `json:"submissionTime"`
	FullStart     json.Number   `json:"startTime"`
	FullStop      json.Number   `json:"stopTime"`
	FullUser      string        `json:"owner"`
	FullQueue     string        `json:"queue"`
	FullResources []json.Number `json:"assigned_resources"`
}

func readOarstat(s source, h *History) ([]pastJob, error) {
	dump, err := decodeOarstat(s)
	if err != nil {
		return nil, err
	}
	// Licences, networks and the like are resources too.
	notCores := map[json.Number]bool{}
	for _, resource := range dump.Resources {
		if cmp.Or(resource.Type, "default") == "default" {
			h.Cores++
		} else {
			notCores[resource.ID] = true
		}
	}
	byNumber := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	var jobs []pastJob
	for _, id := range slices.SortedFunc(maps.Keys(dump.Jobs), byNumber) {
		switch job, leftOut, err := dump.Jobs[id].past(notCores); {
		case err != nil:
			return nil, s.errorf("job %.40q: %w; %s", id, err, oarstatAdvice)
		case leftOut != "":
			h.LeftOut[leftOut]++
		default:
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}

func decodeOarstat(s source) (dump oarGantt, err error) {
	text, err := s.readJSON()
	if err != nil {
		return dump, err
	}
	var shape struct{ Jobs, Profiles *struct{} }
	// A syntax error is ignored here, since the decoding below reports it.
	_ = json.Unmarshal(text.content, &shape)
	if shape.Profiles != nil {
		return dump, s.errorf("this is a Batsim workload, which `gridbroker sim replay` reads as it is")
	}
	if shape.Jobs != nil {
		err = text.decode(&dump, oarstatAdvice)
	} else {
		err = text.decode(&dump.Jobs, oarstatAdvice)
	}
	return dump, err
}

// past gives the job, or else the reason to leave it out.
func (j oarJob) past(notCores map[json.Number]bool) (job pastJob, leftOut string, err error) {
	if j.State == "" {
		return job, "", errors.New("it has no state")
	}
	if j.State != "Terminated" && j.State != "Error" {
		return job, unfinished, nil
	}
	start, startErr := oarSeconds("start time", cmp.Or(j.Start, j.FullStart))
	if startErr == nil && start == 0 {
		return job, neverStarted, nil
	}
	submit, submitErr := oarSeconds("submission time", cmp.Or(j.Submit, j.FullSubmit))
	stop, stopErr := oarSeconds("stop time", cmp.Or(j.Stop, j.FullStop))
	walltime, walltimeErr := oarSeconds("walltime", cmp.Or(j.Walltime, "0"))
	if err := cmp.Or(startErr, submitErr, stopErr, walltimeErr); err != nil {
		return job, "", err
	}
	if j.Resources == nil && j.ResourceIDs == nil && j.FullResources == nil {
		return job, "", errors.New("it has no list of resources")
	}
	resources := slices.Concat(j.Resources, j.ResourceIDs, j.FullResources)
	cores := len(slices.DeleteFunc(resources, func(id json.Number) bool { return notCores[id] }))
	if cores == 0 {
		return job, neverStarted, nil
	}
	job = pastJob{
		submit: submit, start: start, run: time.Duration(max(stop-start, 0)) * time.Second, request: time.Duration(walltime) * time.Second,
		cores: cores, status: swf.Failed, user: cmp.Or(j.User, j.FullUser), program: j.Command, queue: cmp.Or(j.Queue, j.FullQueue),
	}
	if j.State == "Terminated" && cmp.Or(j.ExitCode, "0") == "0" {
		job.status = swf.Completed
	}
	return job, "", nil
}

func oarSeconds(name string, number json.Number) (int64, error) {
	if number == "" {
		return 0, fmt.Errorf("it has no %s", name)
	}
	seconds, err := number.Int64()
	if err != nil || !isInstant(seconds) {
		return 0, fmt.Errorf("its %s is %.40s, not whole seconds within 100 years", name, number)
	}
	return seconds, nil
}
