package results

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Marker says whose results a folder holds. With no ID it names nobody.
type Marker struct {
	ID     string     `json:"id"`
	Name   string     `json:"name"`
	Origin string     `json:"origin"`
	Key    string     `json:"key,omitempty"`
	Source api.Source `json:"source,omitzero"`
	// Folder is where the folder was then, so that a Source that has moved along with it is recognized.
	Folder string `json:"folder,omitempty"`
	// Next is the key of a submission that takes the folder over. It is written first, in case the submitter dies before it learns the ID.
	Next string `json:"next,omitempty"`
	// TakenOver says that the folder is still laid out for an earlier application.
	TakenOver bool `json:"taken_over,omitempty"`
	// Unrecorded says that the earlier results are from before there were records, so that nothing is known of them.
	Unrecorded bool `json:"unrecorded,omitempty"`
	// Fetched is how far the application had come at its last whole fetch.
	Fetched *progress `json:"fetched,omitempty"`
	// Tables has the checksums of the tables and the receipt as they were written, by name.
	Tables map[string]string `json:"tables,omitempty"`
}

// progress differs between two moments if any task's result does.
type progress struct {
	Tasks   api.TaskCounts `json:"tasks"`
	Retries int            `json:"retries,omitempty"`
}

func progressOf(status api.Status) progress {
	p := progress{Tasks: status.Tasks}
	if status.Retried != nil {
		p.Retries = status.Retried.Number
	}
	return p
}

func (m Marker) names(status api.Status) bool {
	return m.ID != "" && m.ID == status.ID && m.Origin == status.Origin
}

// Has reports whether the folder has had every result that its application has now.
func (m Marker) Has(status api.Status) bool {
	return m.Fetched != nil && *m.Fetched == progressOf(status)
}

// Unfinished reports whether the application may have results that the folder has not had.
func (m Marker) Unfinished() bool {
	return m.ID != "" && (m.Fetched == nil || m.Fetched.Tasks.Running > 0)
}

// Refusal is the error for another application than the marker's.
func (m Marker) Refusal(folder string) error {
	return &UnusableError{folder, fmt.Sprintf(
		"holds the results of another application (%q, id %s); pass another --out, or remove that folder", m.Name, m.ID)}
}

func readMarker(folder string) (Marker, error) {
	content, err := os.ReadFile(filepath.Join(folder, markerFile))
	if unlessAbsent(err) != nil {
		return Marker{}, unwritable(folder, err)
	}
	var marker Marker
	if json.Unmarshal(content, &marker) != nil {
		return Marker{}, nil // A marker that a crash left empty names nobody.
	}
	return marker, nil
}

func (w *writer) saveMarker() error { return replaceJSON(w.root, markerFile, w.marker) }
