package agentloop

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/base/homedir"
	"github.com/gridbroker/gridbroker/internal/site/apptainer"
)

const (
	// setupTimeout is within the time for which the broker waits for an answer.
	setupTimeout = 15 * time.Second
	pullTimeout  = time.Hour
	// printSetup runs the text $0 as a worker does, and prints the environment that it leaves. A profile may have printed before it.
	printSetup = `set -e; eval "$0" >&2; printf '\0'; /usr/bin/env -0`
)

// findContainer says what the site lacks for containers. Where only a node can tell, it lacks nothing yet.
func (s *shell) findContainer(ctx context.Context, image string) error {
	environment, err := s.afterSetup(ctx)
	if err != nil {
		s.Log.Debug().Err(err).Msg("the site's setup does not run on the agent's host")
		return nil
	}
	// A site that names the program may have it only on its nodes.
	if _, err := apptainer.Find("", environment); err != nil && s.Site.Apptainer == "" {
		return err
	}
	if _, err := os.Stat(homedir.Expand(image)); err != nil && image != "" {
		return fmt.Errorf("it has no image at %s", image)
	}
	return nil
}

// afterSetup gives the environment that the site's setup leaves on the agent's host.
func (s *shell) afterSetup(ctx context.Context) (environ.List, error) {
	environment := environ.From(ctx)
	if s.Environment != nil {
		environment = s.Environment()
	}
	if s.Site.Setup == "" {
		return environment, nil
	}
	ctx, stop := context.WithTimeout(ctx, setupTimeout)
	defer stop()
	printed, err := groupCommand(ctx, environment, "bash", "-l", "-c", printSetup, s.Site.Setup).Output()
	return strings.FieldsFunc(string(printed[max(strings.IndexByte(string(printed), 0), 0):]), func(r rune) bool { return r == 0 }), err
}

// pull fetches an address before its lease starts: nodes may have no network, and their time is paid for.
// If that fails, the worker tries, and reports the cause.
func (s *shell) pull(ctx context.Context, image api.Container) {
	ctx, stop := context.WithTimeout(ctx, pullTimeout)
	defer stop()
	images := apptainer.Images{Cache: s.folders.spool.Cache()}
	if images.HasPulled(image) {
		return
	}
	environment, err := s.afterSetup(ctx)
	if err == nil {
		images.Program, err = apptainer.Find(s.Site.Apptainer, environment)
	}
	if err == nil {
		images.Run = func(words ...string) error {
			if printed, err := groupCommand(ctx, images.Program.Environment(environment), words...).CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %.1000s", err, printed)
			}
			return nil
		}
		_, err = images.Pull(ctx, image)
	}
	if err != nil {
		s.Log.Warn().Err(err).Str("image", image.Image).Msg("the agent cannot fetch an image, so the node will try")
	}
}

// groupCommand gives a command whose children end with it, when ctx does.
func groupCommand(ctx context.Context, environment environ.List, words ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Env, command.SysProcAttr, command.WaitDelay = environment, &syscall.SysProcAttr{Setpgid: true}, time.Second
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	return command
}
