package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/broker/api"
)

// UnusableError is a folder that cannot take the results of an application.
type UnusableError struct {
	Folder string
	// Problem continues a sentence that starts with the folder's name, and says what to do.
	Problem string
}

func (e *UnusableError) Error() string { return e.Folder + " " + e.Problem }

func unwritable(folder string, cause error) error {
	if failed, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = failed.Err
	}
	return &UnusableError{folder, fmt.Sprintf("cannot take the results (%v); pass --out with a folder that you can write to", cause)}
}

// marker says whose results a folder holds.
type marker struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Origin string `json:"origin"`
}

// Check says whether folder can take the results of an application, and leaves
// nothing behind. The zero status is an application that is not submitted yet.
func Check(folder string, status api.Status) error {
	if _, err := owns(folder, status); err != nil {
		return err
	}
	return CheckWritable(folder)
}

// CheckWritable says whether files can be made in folder, once it is made itself.
func CheckWritable(folder string) error {
	existing := filepath.Clean(folder)
	for absent(existing) && existing != filepath.Dir(existing) {
		existing = filepath.Dir(existing)
	}
	// Only a real write shows the effect of ACLs, read-only mounts and NFS root squashing.
	probe, err := os.MkdirTemp(existing, privateFolder)
	if err != nil {
		return unwritable(folder, err)
	}
	return os.Remove(probe)
}

// Claim makes folder, and marks it as that of the application.
func Claim(folder string, status api.Status) error {
	if owned, err := owns(folder, status); owned || err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(folder, privateFolder), 0o777); err != nil {
		return unwritable(folder, err)
	}
	// O_EXCL lets only one of two racing applications have the folder.
	file, err := os.OpenFile(filepath.Join(folder, markerFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		if owned, err := owns(folder, status); owned || err != nil {
			return err
		}
		// A marker that a crash left empty names nobody.
		file, err = os.Create(filepath.Join(folder, markerFile))
	}
	if err != nil {
		return unwritable(folder, err)
	}
	err = json.NewEncoder(file).Encode(marker{ID: status.ID, Name: status.Name, Origin: status.Origin})
	return errors.Join(err, file.Close())
}

// DefaultFolder gives results-ID in parent, or the first name like it that is
// free or already the application's.
func DefaultFolder(parent string, status api.Status) string {
	first := filepath.Join(parent, "results-"+filepath.Base(status.ID))
	folder := first
	for n := 2; ; n++ {
		_, statErr := os.Lstat(folder)
		if owned, _ := owns(folder, status); owned || statErr != nil {
			return folder
		}
		folder = fmt.Sprintf("%s-%d", first, n)
	}
}

// owns reports whether folder is marked as belonging to the application. It fails if the folder holds other
// results.
func owns(folder string, status api.Status) (bool, error) {
	content, err := os.ReadFile(filepath.Join(folder, markerFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, unwritable(folder, err)
	}
	var owner marker
	if json.Unmarshal(content, &owner) != nil || owner.ID == "" {
		return false, checkFree(folder)
	}
	if owner.ID != status.ID || owner.Origin != status.Origin {
		return false, &UnusableError{folder, fmt.Sprintf(
			"holds the results of another application (%q, id %s); pass another --out, or remove that folder", owner.Name, owner.ID)}
	}
	return true, nil
}

func checkFree(folder string) error {
	for _, name := range []string{csvFile, jsonlFile, receiptFile, tasksFolder} {
		if !absent(filepath.Join(folder, name)) {
			return &UnusableError{folder, fmt.Sprintf(
				"already has a %s that is not this application's; pass another --out, or move it away", name)}
		}
	}
	return nil
}

func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
