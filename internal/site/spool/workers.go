package spool

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

const (
	workerMode fs.FileMode = 0o500
	// workerPrefix lets a site's staff see whose process it is.
	workerPrefix = "gridbroker-"
	// workerDigits of the checksum tell copies apart.
	workerDigits = 16
)

// PutWorker gives the path, in the spool, of a copy of the program that runs
// workers. It copies only a program that is not there yet, whole or not at all.
func (s *Spool) PutWorker(executable string) (string, error) {
	path, err := s.putWorker(executable)
	if err != nil {
		return "", fmt.Errorf("copy the worker to the spool: %w", err)
	}
	return path, nil
}

func (s *Spool) putWorker(executable string) (string, error) {
	program, err := os.Open(executable)
	if err != nil {
		return "", err
	}
	defer program.Close()
	sum, size, err := checksum.Read(program)
	if err != nil {
		return "", err
	}
	path := filepath.Join(s.root, workersName, workerPrefix+sum[:workerDigits])
	if found, err := ChecksumOf(path); err == nil && Verify(path, sum, found) == nil && LooksIntact(path, workerMode) {
		return path, nil
	}
	_, err = cache(path, workerMode, sum, io.NewSectionReader(program, 0, size), s.staging())
	return path, err
}

// RemoveOtherWorkers removes every copy but the one that PutWorker gave. What
// cannot go now is left for the next call.
func (s *Spool) RemoveOtherWorkers(kept string) {
	folder := filepath.Join(s.root, workersName)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); path != kept {
			_ = os.Remove(path)
		}
	}
}
