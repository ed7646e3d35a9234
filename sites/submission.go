package sites

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
)

const (
	maxSetupSize  = 64 << 10
	maxWordSize   = 4096
	maxSubmitArgs = 100
)

var (
	errNoSpool    = errors.New(`"spool" is missing; name a folder that this machine and all the nodes share, such as ~/gridbroker-spool`)
	errNeedsBatch = errors.New(`it is for the managers oar and slurm, and this site's is builtin; remove it, or set "manager"`)

	// A manager would take all of "-A abc" or "--qos=long --account=abc" for one option.
	joinedWords = lazy.Regexp(`^-[^\s=]*\s|^-\S*\s+--?[A-Za-z]`)
)

func (s Site) checkSubmission() error {
	switch {
	case s.Manager == Builtin && len(s.SubmitArgs) > 0:
		return fmt.Errorf("submit_args: %w", errNeedsBatch)
	case s.Manager != Builtin && s.Spool == "":
		return errNoSpool
	}
	return cmp.Or(checkPath(s.Spool, s.SSH != ""), checkSetup(s.Setup), checkSubmitArgs(s.SubmitArgs))
}

func (c Cluster) checkSubmission(manager Manager) error {
	switch {
	case manager != Builtin:
		return cmp.Or(checkQueue(c.Queue), checkWord(c.Properties), checkSubmitArgs(c.SubmitArgs))
	case c.Queue != "":
		return fmt.Errorf("queue: %w", errNeedsBatch)
	case c.Properties != "":
		return fmt.Errorf("properties: %w", errNeedsBatch)
	case len(c.SubmitArgs) > 0:
		return fmt.Errorf("submit_args: %w", errNeedsBatch)
	}
	return nil
}

func checkSetup(text string) error {
	if len(text) > maxSetupSize || strings.ContainsRune(text, 0) {
		return fmt.Errorf("the setup must be text of at most %d bytes; put it in a file on the site, and source that", maxSetupSize)
	}
	return nil
}

func checkQueue(name string) error {
	if strings.HasPrefix(name, "-") || strings.ContainsAny(name, ", ") {
		return fmt.Errorf("%.64q is not the name of one queue; give each queue a cluster of its own", name)
	}
	return checkWord(name)
}

func checkSubmitArgs(args []string) error {
	if len(args) > maxSubmitArgs {
		return fmt.Errorf("there are more than the limit of %d arguments", maxSubmitArgs)
	}
	takesValue := false
	for _, arg := range args {
		isOption := strings.HasPrefix(arg, "-")
		// The manager would take a stray word for the job's command.
		if !isOption && !takesValue {
			return fmt.Errorf(`%.64q is not an option; write a list like [-A, abc, "--exclude=n1,n2"], with quotes around an item that has a comma`, arg)
		}
		takesValue = isOption && !strings.Contains(arg, "=")
		if joinedWords().MatchString(arg) {
			return fmt.Errorf("%.64q would be passed as one argument; write a list with an item for each, like [-A, abc, --qos=long]", arg)
		}
		if err := checkWord(arg); err != nil {
			return err
		}
	}
	return nil
}

// checkWord checks what becomes an argument of the manager's commands.
func checkWord(word string) error {
	if len(word) > maxWordSize || strings.ContainsFunc(word, unicode.IsControl) {
		return fmt.Errorf("%.64q must be one line of at most %d bytes", word, maxWordSize)
	}
	return nil
}
