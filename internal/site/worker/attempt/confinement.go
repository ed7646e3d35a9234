package attempt

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gridbroker/gridbroker/internal/base/homedir"
	"github.com/gridbroker/gridbroker/internal/site/host/confine"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool"
)

// HomeName is the folder in a confined lease's /tmp that is its tasks' home.
const HomeName = "home"

// rooms has one for each slot, and a last one for the setup. It is empty for a lease that is not confined.
type rooms []func() (*confine.Room, error)

func (r *Runner) confined() bool { return r.claim.Contract().Confinement != nil }

// confine has all that the lease starts run in rooms, each of which is made when it is first needed.
func (r *Runner) confine(enclosure *confine.Enclosure) error {
	if !r.confined() {
		return nil
	} else if enclosure == nil {
		return errors.New("the lease must be confined, and its worker is not")
	}
	for range r.claim.Contract().Terms.Slots + 1 {
		r.rooms = append(r.rooms, sync.OnceValues(enclosure.NewRoom))
	}
	r.enclosure = enclosure
	r.environment = overlay(r.environment, []string{"HOME=/tmp/" + HomeName, "TMPDIR=" + leaseTmp})
	if _, inOAR := process.Lookup(r.environment, "OAR_JOB_ID"); inOAR {
		// Only the first node has an oarsh that works.
		r.environment = overlay(r.environment, []string{"OMPI_MCA_plm_rsh_no_tree_spawn=1", "PRTE_MCA_plm_ssh_no_tree_spawn=1"})
	}
	return nil
}

// ofSlot gives nil for a lease that is not confined.
func (r rooms) ofSlot(slot int) (*confine.Room, error) {
	if len(r) == 0 {
		return nil, nil
	}
	return r[slot]()
}

func (r rooms) ofSetup() (*confine.Room, error) { return r.ofSlot(len(r) - 1) }

// reachable gives the path under which the worker opens a file that the task has named.
// It refuses one that the task could not open itself.
func (r *Runner) reachable(path string) (string, error) {
	if !r.confined() {
		return path, nil
	}
	path = confine.FollowLinks(filepath.Clean(path))
	c := r.claim.Contract().Confinement
	for _, folder := range slices.Concat([]string{r.claim.Scratch(), os.DevNull, leaseTmp}, c.Readable, c.Writable) {
		if folder = confine.FollowLinks(homedir.Expand(folder)); confine.Within(path, folder) && !r.enclosure.IsPrivate(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is outside the folders of a confined task", path)
}

// outOfView is added to the news that a program is missing. Its user may well see it on the machine.
func (r *Runner) outOfView() string {
	if !r.confined() {
		return ""
	}
	return "; a confined task sees only the system, its inputs, and what the site's owner lists under data or workdirs"
}

// imageCache is where the lease keeps the images that it makes. What a confined Apptainer has made is not to be trusted by other leases.
func (r *Runner) imageCache() spool.Cache {
	if r.confined() {
		return spool.Cache(r.claim.Scratch())
	}
	return r.claim.Cache()
}

// showImage gives a path under which Apptainer can read an image of the site's cache.
func (r *Runner) showImage(cached string) (string, error) {
	if !r.confined() {
		return cached, nil
	}
	source, err := os.Open(cached)
	if err != nil {
		return "", err
	}
	defer source.Close()
	image, err := os.CreateTemp(r.claim.Scratch(), "image-*.sif")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(image, source)
	return image.Name(), cmp.Or(err, image.Close())
}
