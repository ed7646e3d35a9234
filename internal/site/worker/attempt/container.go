package attempt

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/base/homedir"
	"github.com/gridbroker/gridbroker/internal/site/apptainer"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

const (
	// imageTimeout bounds each step of getting an image ready.
	imageTimeout = time.Hour
	// probeScript writes to the file $0 the words that run a task's script in an image: bash, or else the most that its sh can do.
	probeScript = `if command -v bash >/dev/null; then echo bash -e -o pipefail; elif (set -o pipefail) 2>/dev/null; then echo /bin/sh -e -o pipefail; else echo /bin/sh -e; fi >"$0"`
	// becomeCommand has the image's sh find the program, so that a missing one gives the usual exit code.
	becomeCommand = `exec "$@"`
)

// container is what a lease's tasks run in.
type container struct {
	apptainer.Container
	program apptainer.Program
	// shell is the image's best, with the options for a script.
	shell []string
}

// openContainer gets the lease's image ready, and tries it. It gives nil for tasks that have none.
// original is the environment from before the setup, as the application may have set a PATH that is meant for the image.
func (r *Runner) openContainer(original environ.List) (*container, error) {
	wanted := r.program.Container
	if wanted.Image == "" {
		return nil, nil
	}
	// A fault of the cache is mended by sending the file again.
	sent, err := r.sentImage()
	if err != nil {
		return nil, err
	}
	c := &container{Container: apptainer.Container{Shared: r.sharedPaths(), GPUs: r.gpuOption(hostHasAMDGPUs())}}
	if c.program, err = apptainer.Find(r.claim.Contract().Apptainer, r.environment, original); err == nil {
		err = r.chooseImage(c, sent)
	}
	if IsDiskFull(err) {
		return nil, err
	} else if err != nil {
		return nil, &wire.End{Cause: wire.EndNoContainer, Detail: fmt.Sprintf("on the node %s, %v", r.Hosts[0].Name, err)}
	}
	return c, nil
}

// sentImage gives the verified file of an image that came with the application, if one did and it is not unpacked yet.
func (r *Runner) sentImage() (string, error) {
	sum := r.program.Container.Checksum
	if _, unpacked := (apptainer.Images{Cache: r.imageCache()}).Unpacked(sum); sum == "" || unpacked {
		return "", nil
	}
	path, err := r.claim.Input(sum)
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	found, _, err := checksum.Read(file)
	if err != nil {
		return "", err
	}
	if err := spool.Verify(path, sum, found); err != nil {
		return "", err
	}
	return r.showImage(path)
}

// chooseImage runs an image file as it is where the node can mount it. Elsewhere it has the file unpacked, once for the site.
func (r *Runner) chooseImage(c *container, file string) (err error) {
	wanted, key := r.program.Container, r.program.Container.Checksum
	images := apptainer.Images{Program: c.program, Cache: r.imageCache(), Run: func(words ...string) error {
		_, err := r.runApptainer(c, words)
		return err
	}}
	switch {
	case wanted.IsAddress():
		key = wire.AddressKey(wanted)
		if file, err = r.pull(images); err != nil {
			return fmt.Errorf("%s cannot be fetched: %w", wanted.Image, err)
		}
	case wanted.IsPath():
		file = homedir.Expand(wanted.Image)
		info, err := os.Stat(file)
		if err != nil {
			return fmt.Errorf("there is no image at %s", file)
		}
		if info.IsDir() {
			_, err := r.probe(c, file)
			return err
		}
		key = apptainer.FileKey(file, info)
	}
	folder, unpacked := images.Unpacked(key)
	if !unpacked {
		// Some versions unpack a file that they cannot mount by themselves, but anew for each task.
		printed, unmounted := r.probe(c, file)
		if unmounted == nil && !strings.Contains(printed, "temporary sandbox") {
			return nil
		}
		if folder, err = images.Unpack(context.Background(), key, file); err != nil {
			return cmp.Or(unmounted, err)
		}
	}
	_, err = r.probe(c, folder)
	return err
}

// pull gives the file of the lease's address. The agent has fetched it, if its host could.
func (r *Runner) pull(images apptainer.Images) (string, error) {
	ofSite := apptainer.Images{Cache: r.claim.Cache()}
	if !ofSite.HasPulled(r.program.Container) {
		return images.Pull(context.Background(), r.program.Container)
	}
	file, err := ofSite.Pull(context.Background(), r.program.Container)
	if err != nil {
		return "", err
	}
	return r.showImage(file)
}

// probe gives a container its image, and starts it to learn what shell that has.
func (r *Runner) probe(c *container, image string) (printed string, err error) {
	c.Image = image
	answer := filepath.Join(r.claim.Scratch(), "image-shell")
	words := c.program.Exec(c.Container, r.claim.Scratch(), "/bin/sh", "-c", probeScript, answer)
	if printed, err = r.runApptainer(c, slices.DeleteFunc(words, func(word string) bool { return word == apptainer.Silent })); err != nil {
		return "", fmt.Errorf("the image %s does not start: %w", r.program.Container.Image, err)
	}
	shell, err := os.ReadFile(answer)
	if c.shell = strings.Fields(string(shell)); len(c.shell) == 0 {
		return "", fmt.Errorf("the image %s did not run its /bin/sh: %v", r.program.Container.Image, cmp.Or[any](err, printed))
	}
	return printed, nil
}

func (r *Runner) runApptainer(c *container, words []string) (printed string, err error) {
	return r.runAside(process.Command{Path: words[0], Args: words, Folder: r.claim.Scratch(), Environment: c.program.Environment(r.environment)}, imageTimeout)
}

// sharedPaths lists what tasks must see of the node. A path with a link on its way comes after the one that it leads to.
func (r *Runner) sharedPaths() (paths []string) {
	for _, path := range slices.Concat([]string{r.claim.Scratch(), r.workdir, environ.List(r.environment).Get("TMPDIR")}, r.claim.Contract().Data) {
		if real, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) && real != "/" {
			paths = append(paths, real, filepath.Clean(path))
		}
	}
	return slices.Compact(paths)
}

func (r *Runner) gpuOption(onAMD bool) apptainer.GPUs {
	switch {
	case r.program.Resources.GPUs == 0:
		return apptainer.NoGPUs
	case onAMD:
		return apptainer.AMD
	}
	return apptainer.NVIDIA
}

// interactiveShell gives the words for a user's shell. Only from inside can Apptainer's own prompt be replaced.
func (c *container) interactiveShell(prompt string) []string {
	words := []string{"/bin/sh", "-c", `export PS1="$0"; unset PROMPT_COMMAND; ` + becomeCommand, prompt, c.shell[0]}
	if c.shell[0] == "bash" {
		return append(words, "--norc")
	}
	return words
}

// contain has a command run in the lease's container. The image's own variables give way to the task's and the application's.
func (a *Attempt) contain(command process.Command) process.Command {
	c := a.runner.container
	environment := c.program.Environment(command.Environment)
	for _, variable := range command.Environment {
		name, _, _ := strings.Cut(variable, "=")
		_, ofApplication := a.runner.program.Env[name]
		if ofApplication || slices.Contains(a.task.Env, variable) || name == "OMP_NUM_THREADS" || slices.Contains(gpuVariables, name) {
			environment = append(environment, c.program.Forced(variable))
		}
	}
	command.Environment = environment
	command.Args = c.program.Exec(c.Container, command.Folder, slices.Concat([]string{"/bin/sh", "-c", becomeCommand, "sh"}, command.Args)...)
	command.Path, command.Launcher = command.Args[0], true
	return command
}
