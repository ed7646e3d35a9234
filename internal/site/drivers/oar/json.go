package oar

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
)

// number is a JSON number, or one in a string, as some of Perl's database drivers give it.
type number int64

func (n *number) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	value, err := strconv.ParseInt(strings.Trim(string(text), `"`), 10, 64)
	*n = number(value)
	return err
}

// resource is an entry of oarnodes. Where two fields mean the same, the second is OAR 3's.
type resource struct {
	ResourceID    number   `json:"resource_id"`
	ID            number   `json:"id"`
	Host          string   `json:"network_address"`
	State         string   `json:"state"`
	Drain         string   `json:"drain"`
	AvailableUpTo number   `json:"available_upto"`
	Switch        property `json:"switch"`
	Cluster       property `json:"cluster"`
	// GPU numbers the device that the core belongs to, among all the site's.
	GPU      property `json:"gpu"`
	GPUModel property `json:"gpu_model"`
	CPU      property `json:"cpu"`
	memoryProperties
	accessProperties
}

// property is one that a site may have made, of text or of numbers.
type property string

func (p *property) UnmarshalJSON(text []byte) error {
	*p = property(strings.Trim(strings.TrimSuffix(string(text), "null"), `"`))
	return nil
}

func (r resource) hasGPU() bool {
	device, err := strconv.Atoi(string(r.GPU))
	return err == nil && device > 0
}

func (r resource) id() number { return cmp.Or(r.ResourceID, r.ID) }

// job is an entry of oarstat. OAR 3 gives only its name, command, status, state, start and message.
type job struct {
	id      string
	Name    string `json:"name"`
	State   string `json:"state"`
	Command string `json:"command"`
	// Status is the raw wait status.
	Status number `json:"exit_code"`
	// Start and Scheduled have other names in the third output format of OAR 2.5.10.
	Start      number   `json:"startTime"`
	Start3     number   `json:"start_time"`
	Scheduled  number   `json:"scheduledStart"`
	Scheduled3 number   `json:"scheduled_start"`
	Walltime   number   `json:"walltime"`
	Types      []string `json:"types"`
	Resources  []number `json:"assigned_resources"`
	Hosts      []string `json:"assigned_network_address"`
	// Reservation is "Scheduled" once one is granted.
	Reservation string  `json:"reservation"`
	Message     string  `json:"message"`
	Events      []event `json:"events"`
}

type event struct {
	Type        string `json:"type"`
	Description string `json:"description"`
}

var documentStart = lazy.Regexp(`(?m)^(\{|\[\s*[{\]])`)

// document gives the JSON in a command's output, and what follows it. OAR prints none for no result.
func document(output string) string {
	if at := documentStart().FindStringIndex(output); at != nil {
		return output[at[0]:]
	}
	return ""
}

func decode[T any](program, document string) (value T, err error) {
	if document == "" {
		return value, nil
	}
	if err := json.NewDecoder(strings.NewReader(document)).Decode(&value); err != nil {
		return value, fmt.Errorf("read what %s printed: %w", program, err)
	}
	return value, nil
}

// readResources reads OAR 2.5's object or OAR 3's array, and sorts it by id.
func readResources(output string) (resources []resource, err error) {
	if text := document(output); strings.HasPrefix(text, "[") {
		resources, err = decode[[]resource]("oarnodes", text)
	} else {
		var byID map[string]resource
		byID, err = decode[map[string]resource]("oarnodes", text)
		resources = slices.Collect(maps.Values(byID))
	}
	slices.SortFunc(resources, func(a, b resource) int { return cmp.Compare(a.id(), b.id()) })
	return resources, err
}

// readJobs gives the jobs, the oldest first.
func readJobs(output string) ([]job, error) {
	byID, err := decode[map[string]job]("oarstat", document(output))
	var jobs []job
	for id, j := range byID {
		j.id = id
		jobs = append(jobs, j)
	}
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Or(len(a.id)-len(b.id), cmp.Compare(a.id, b.id)) })
	return jobs, err
}
