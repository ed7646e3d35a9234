package workdir

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Identify describes the folder at a path, as this machine sees it.
func Identify(path string) (api.FolderID, error) {
	info, err := os.Stat(path)
	if err != nil {
		return api.FolderID{}, err
	}
	if !info.IsDir() {
		return api.FolderID{}, errors.New("it is a file, not a folder")
	}
	status := info.Sys().(*syscall.Stat_t)
	id := api.FolderID{Device: fmt.Sprint(status.Dev), Inode: fmt.Sprint(status.Ino), Owner: fmt.Sprint(status.Uid)}
	id.Boot, id.Created, id.Local = bootID(), created(path), isLocal(path)
	id.Host, err = os.Hostname()
	return id, err
}

// Same reports whether two machines, or one at two times, saw one folder.
func Same(a, b api.FolderID) bool {
	switch {
	case a.Inode != b.Inode, a.Created != "" && b.Created != "" && a.Created != b.Created:
		return false
	case !a.Local || !b.Local:
		// Two servers may well give the roots of their file systems one inode.
		return a.Owner == b.Owner
	case a.Boot != "" && a.Boot == b.Boot:
		return a.Device == b.Device
	}
	// Machines made from one disk image agree in all else. After a reboot the devices may have other numbers.
	return a.Host == b.Host
}
