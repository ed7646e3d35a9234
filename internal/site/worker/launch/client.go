package launch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// These are paths in a task's view.
const socketPath, programPath = "/run/gridbroker/launch", "/run/gridbroker/gridbroker"

// request is what a stand-in sends, after one byte that carries its standard files.
type request struct {
	Tool        string
	Words       []string
	Environment []string
	Folder      string
}

type answer struct {
	ExitCode int
	Refusal  string
}

// StandIn does the work of srun or oarsh in a confined task, and gives the exit code.
func StandIn(tool string, words []string) int {
	result, err := ask(tool, words)
	if err != nil {
		result = answer{1, err.Error()}
	}
	if result.Refusal != "" {
		fmt.Fprintf(os.Stderr, "%s: %s\n", tool, result.Refusal)
	}
	return result.ExitCode
}

func ask(tool string, words []string) (result answer, _ error) {
	c, err := parse(tool, words)
	if err != nil {
		return result, err
	}
	folder, err := filepath.Abs(c.folder)
	if err != nil {
		return result, err
	}
	files, err := c.openFiles()
	if err != nil {
		return result, err
	}
	keeper, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socketPath})
	if err != nil {
		return result, err
	}
	defer keeper.Close()
	_, _, err = keeper.WriteMsgUnix([]byte{0}, unix.UnixRights(files[:]...), nil)
	if err = cmp.Or(err, json.NewEncoder(keeper).Encode(request{tool, words, os.Environ(), folder})); err == nil {
		err = json.NewDecoder(keeper).Decode(&result)
	}
	return result, err
}

// openFiles gives the standard files of the call. They close with the process.
func (c call) openFiles() (files [3]int, err error) {
	files = [...]int{0, 1, 2}
	for i, name := range c.files {
		switch {
		case i == 2 && c.files[1] != "" && (name == "" || name == c.files[1]):
			files[i] = files[1]
		case name != "" && i == 0:
			files[i], err = unix.Open(name, unix.O_RDONLY, 0)
		case name != "":
			files[i], err = unix.Open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC, 0o666)
		}
		if err != nil {
			return files, fmt.Errorf("%s: %w", name, err)
		}
	}
	return files, nil
}
