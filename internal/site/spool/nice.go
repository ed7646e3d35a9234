package spool

import (
	"encoding/json"
	"os"
	"path/filepath"
)

const niceName = "nice"

// Nice is how far a lease gives way to the host's other programs, as nice values. Zero changes nothing.
type Nice struct {
	Processes int `json:"processes"`
	Session   int `json:"session"`
}

// SetNice is called by the built-in manager before it starts the job of the lease in a folder.
func SetNice(leaseFolder string, nice Nice) error {
	text, _ := json.Marshal(nice) // Numbers cannot fail.
	return os.WriteFile(filepath.Join(leaseFolder, niceName), text, 0o600)
}

// NiceOf gives the nice values of the lease in a folder.
func NiceOf(leaseFolder string) (nice Nice) {
	text, _ := os.ReadFile(filepath.Join(leaseFolder, niceName))
	if json.Unmarshal(text, &nice) != nil {
		return Nice{}
	}
	return nice
}
