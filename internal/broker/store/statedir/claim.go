package statedir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// On a network file system a lock may hold only among the processes of one host. So there the owner also makes a
// file that names its host, which only one host can create. The claim never expires: a host that is frozen or cut
// off may come back, and two writers would destroy the database.

func (d Dir) claimFile() string { return filepath.Join(d.owner(), "host") }

// claim takes the folder for a host, whose lock the caller holds. It gives the host that has the folder then.
func (d Dir) claim(host string) (holder string, _ error) {
	file, err := os.OpenFile(d.claimFile(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		// If it names this host, its process has died. If it cannot be read, it is being made or removed.
		text, _ := os.ReadFile(d.claimFile())
		return strings.TrimSpace(string(text)), nil
	}
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(host + "\n")
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(d.claimFile()))
	}
	return host, nil
}
