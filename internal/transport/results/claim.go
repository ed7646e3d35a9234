package results

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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

// Check says whether folder can take the results of an application, and leaves nothing behind.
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
	if marker, err := readMarker(folder); err != nil || marker.names(status) {
		return err
	}
	held, err := lockAndClaim(context.Background(), folder, status)
	if err == nil {
		held.close()
	}
	return err
}

// lockAndClaim opens folder for writing, as that of the application.
func lockAndClaim(ctx context.Context, folder string, status api.Status) (*writer, error) {
	// The first check keeps a folder that is refused as it was. The second is the one that no other process can come between.
	if _, err := owns(folder, status); err != nil {
		return nil, err
	}
	w, err := lockForWriting(ctx, folder)
	if err != nil {
		return nil, err
	}
	if _, err = owns(folder, status); err == nil && !w.marker.names(status) {
		w.marker = Marker{
			ID: status.ID, Name: status.Name, Origin: status.Origin, Key: status.Key, Source: status.Source,
			TakenOver: w.marker.ID != "", Tables: w.marker.Tables,
			Unrecorded: w.marker.Unrecorded || w.marker.ID != "" && w.marker.Folder == "" && w.marker.Fetched == nil,
		}
		if w.marker.Folder, err = filepath.Abs(folder); err == nil {
			err = w.saveMarker()
		}
	}
	if err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

const defaultPrefix = "results-"

// IsDefaultFolder reports whether folder holds results under a name that DefaultFolder gave.
func IsDefaultFolder(folder string) bool {
	rest, prefixed := strings.CutPrefix(filepath.Base(folder), defaultPrefix)
	if !prefixed {
		return false
	}
	marker, err := readMarker(folder)
	id, _, _ := strings.Cut(rest, "-")
	return err == nil && marker.ID != "" && id == marker.ID
}

// DefaultFolder gives results-ID in parent, or the first name like it that is
// free or already the application's.
func DefaultFolder(parent string, status api.Status) string {
	first := filepath.Join(parent, defaultPrefix+filepath.Base(status.ID))
	folder := first
	for n := 2; ; n++ {
		_, statErr := os.Lstat(folder)
		if owned, _ := owns(folder, status); owned || statErr != nil {
			return folder
		}
		folder = fmt.Sprintf("%s-%d", first, n)
	}
}

// owns reports whether folder is marked as belonging to the application, or as waiting for it. It fails if the
// folder holds other results.
func owns(folder string, status api.Status) (bool, error) {
	switch marker, err := readMarker(folder); {
	case err != nil:
		return false, err
	case marker.names(status), marker.Next != "" && marker.Next == status.Key:
		return true, nil
	case marker.ID == "":
		return false, checkFree(folder)
	case marker.Name == status.Name:
		return false, &UnusableError{folder, fmt.Sprintf("holds the results of another application of that name (id %s), such as a later run; pass another --out", marker.ID)}
	default:
		return false, marker.Refusal(folder)
	}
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
