package spool

import (
	"encoding/json"
	"os"
	"path/filepath"
)

const cpusName = "cpus"

// SetCPUs pins the lease in a folder to some processors of the host. The built-in
// manager calls it before it starts the lease's job.
func SetCPUs(leaseFolder string, cpus []int) error {
	text, _ := json.Marshal(cpus) // Numbers cannot fail.
	return os.WriteFile(filepath.Join(leaseFolder, cpusName), text, 0o600)
}

// CPUs gives the processors of the lease in a folder, and none for one that is not pinned.
func CPUs(leaseFolder string) (cpus []int) {
	if leaseFolder == "" {
		return nil
	}
	text, _ := os.ReadFile(filepath.Join(leaseFolder, cpusName))
	if json.Unmarshal(text, &cpus) != nil {
		return nil
	}
	return cpus
}
